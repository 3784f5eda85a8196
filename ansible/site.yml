---
# Prepares a bench. Run it with `gatewatt provision INVENTORY` or `ansible-playbook -i INVENTORY site.yml`.
- name: Find the hosts that gatewatt can log in to
  ansible.builtin.import_playbook: sort.yml

- name: Prepare every host
  hosts: server:client:meter:capture:monitor:!gatewatt_closed
  gather_facts: false
  become: true
  roles: [common]

- name: Prepare the server
  hosts: server:!gatewatt_closed
  gather_facts: false
  become: true
  roles: [server]

- name: Prepare the client
  hosts: client:!gatewatt_closed
  gather_facts: false
  become: true
  roles: [client]

- name: Prepare to impair the link, if it has two ends that gatewatt can log in to
  hosts: server:client:!gatewatt_closed
  gather_facts: false
  become: true
  roles:
    - role: link
      when:
        - gatewatt_link_helper | default(true) | bool
        - groups.server | default([]) | union(groups.client | default([]))
          | difference(groups.gatewatt_closed | default([])) | length == 2

- name: Prepare for captures, which the client takes on a bench with no capture host
  hosts: client:capture:!gatewatt_closed
  gather_facts: false
  become: true
  roles: [capture]

- name: Prepare the monitor
  hosts: monitor
  gather_facts: false
  become: true
  force_handlers: true
  roles: [monitor]

# Last, because it may reboot its host, or stop to ask for a reboot.
- name: Prepare the hosts that read sensors
  hosts: server:client:meter:!gatewatt_closed
  gather_facts: false
  become: true
  roles:
    - role: meter
      when: common_sensors | length > 0

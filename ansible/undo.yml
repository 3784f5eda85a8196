---
# Takes back the settings that site.yml made. Packages, group memberships and the monitor stay.
- name: Find the hosts that gatewatt can log in to
  ansible.builtin.import_playbook: sort.yml

- name: Give the hosts back
  hosts: server:client:meter:capture:!gatewatt_closed
  gather_facts: false
  become: true
  tasks:
    - name: Undo what every host got
      ansible.builtin.import_role:
        name: common
        tasks_from: undo

    - name: Undo the client's settings
      ansible.builtin.import_role:
        name: client
        tasks_from: undo
      when: "'client' in group_names"

    - name: Remove the link's helper
      ansible.builtin.import_role:
        name: link
        tasks_from: undo
      when: "'server' in group_names or 'client' in group_names"

    - name: Undo the capture host's settings
      ansible.builtin.import_role:
        name: capture
        tasks_from: undo
      when: "'capture' in group_names"

    - name: Undo the meter's settings
      ansible.builtin.import_role:
        name: meter
        tasks_from: undo
      when: "'meter' in group_names or common_sensors | length > 0"

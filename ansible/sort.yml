---
# Logs in nowhere. The other plays leave out the group gatewatt_closed.
- name: Set aside the hosts that gatewatt cannot log in to
  hosts: server:client
  gather_facts: false
  become: false
  tasks:
    - name: Leave a closed device alone
      ansible.builtin.group_by:
        key: gatewatt_closed
      when: gatewatt_access | default('ssh') | string | lower != 'ssh'
      changed_when: false

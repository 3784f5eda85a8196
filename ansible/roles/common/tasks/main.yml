---
- name: Learn about the host
  ansible.builtin.import_tasks: survey.yml

# First: setting the clock forward would fire every timer at once, and installing a web server would start it.
- name: Hold back timers and services on the measured boards
  ansible.builtin.import_tasks: hold.yml
  when: common_is_measured

# A board has no battery clock, and apt refuses an index that is dated in its future.
- name: Set the clock
  ansible.builtin.raw: date --utc --set @{{ now().timestamp() | int }}
  when:
    - common_is_board and not common_host.clock_synchronized
    # The board read its clock at some time between the survey's start and now.
    - common_host.epoch < common_asked_epoch - common_clock_tolerance_seconds
      or common_host.epoch > now().timestamp() + common_clock_tolerance_seconds
  changed_when: true

- name: Install Python
  ansible.builtin.raw: >-
    sh -c 'apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends python3'
  when: "'python3' not in common_installed"
  changed_when: true

- name: Install what the plug-ins' workloads need
  ansible.builtin.include_tasks: packages.yml
  vars:
    common_packages: "{{ common_plugin_packages }}"
  when: common_plugin_packages | length > 0

- name: Keep time and recover from hangs
  ansible.builtin.include_tasks: board.yml
  when: common_is_board and common_host.systemd

# On the meter's board too: a Raspberry Pi slows its I2C clock while it idles.
- name: Let the user set the governor and frequency
  ansible.builtin.include_tasks: cpufreq.yml
  when: common_is_measured or common_is_meter_board

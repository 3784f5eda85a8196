---
common_host: "{{ common_survey.stdout_lines | select('match', '{\"user\"') | first | from_json }}"

# A host that shares the controller's boot id runs on the controller's kernel, however it was reached.
common_is_controller: >-
  {{ ansible_connection | default('ssh') in ['local', 'ansible.builtin.local']
     or common_host.boot_id == lookup('ansible.builtin.file', '/proc/sys/kernel/random/boot_id', errors='ignore') }}

# The sensors that this host reads. They may come as text from an INI inventory, or from `all` and be the meter's.
common_given_sensors: "{{ gatewatt_sensors | default({}) or {} }}"
common_inherits_sensors: >-
  {{ 'meter' not in group_names and common_given_sensors in groups.meter | default([]) | map('extract', hostvars)
     | selectattr('gatewatt_sensors', 'defined') | map(attribute='gatewatt_sensors') }}
common_sensors: >-
  {{ [] if common_inherits_sensors else
     (common_given_sensors | from_yaml if common_given_sensors is string else common_given_sensors).values() | list }}
common_buses: "{{ common_sensors | selectattr('bus', 'defined') | map(attribute='bus') | map('int') | unique | sort }}"

common_all_sensors: >-
  {{ groups.all | map('extract', hostvars) | selectattr('gatewatt_sensors', 'defined')
     | map(attribute='gatewatt_sensors') }}
common_channels: >-
  {{ (common_all_sensors | select('string') | map('from_yaml') + common_all_sensors)
     | select('mapping') | map('list') | flatten }}
common_ends: "{{ group_names | intersect(['server', 'client']) }}"
# `gatewatt provision` gives these by role.
common_plugin_packages: >-
  {{ common_ends | map('extract', gatewatt_plugin_packages | default({'server': [], 'client': []}))
     | flatten | unique }}
# Any other host may be somebody's PC. It gets packages, but its governor, services and clock are left alone.
common_is_measured: >-
  {{ common_ends | intersect(common_channels) | length > 0
     or (common_ends | length > 0 and gatewatt_metered | default(false) | bool) }}
common_is_meter_board: "{{ common_ends | length == 0 and common_buses | length > 0 and not common_is_controller }}"
common_is_board: "{{ (common_is_measured and not common_is_controller) or common_is_meter_board }}"
common_service_manager: "{{ 'systemd' if common_host.systemd else 'sysvinit' }}"

common_time_daemons: [chrony, ntp, ntpsec, openntpd]
common_clock_tolerance_seconds: 3

# Whatever wakes by itself. Networking, name lookup, logging and time sync are left running.
common_background_units:
  - timer
  - anacron.service
  - bluetooth.service
  - cron.service
  - ModemManager.service
  - packagekit.service
  - smartmontools.service
  - unattended-upgrades.service
  - vnstat.service
# On the client too, which may have been the server before.
common_web_units: [apache-htcacheclean.service, apache2.service, nginx.service]
common_held_units: >-
  {{ gatewatt_quiet_units | default(common_background_units) + common_web_units if common_is_measured else [] }}

common_watchdog_file: /etc/systemd/system.conf.d/gatewatt-watchdog.conf
common_cpufreq_file: /etc/tmpfiles.d/gatewatt-cpufreq.conf
common_cpufreq_rule: /etc/udev/rules.d/90-gatewatt-cpufreq.rules

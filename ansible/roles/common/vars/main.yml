---
common_host: "{{ common_survey.stdout_lines | select('match', '{\"user\"') | first | from_json }}"

# A host that shares the controller's boot id runs on the controller's kernel, however it was reached.
common_is_controller: >-
  {{ ansible_connection | default('ssh') in ['local', 'ansible.builtin.local']
     or common_host.boot_id == lookup('ansible.builtin.file', '/proc/sys/kernel/random/boot_id', errors='ignore') }}
common_is_measured: "{{ 'server' in group_names or 'client' in group_names }}"
common_is_board: "{{ (common_is_measured or 'meter' in group_names) and not common_is_controller }}"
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

---
# What a kind of meter needs besides Python. Every sensor with a `bus` needs smbus2.
meter_packages_by_kind:
  ppk2: [python3-numpy]
  sigrok: [sigrok-cli]
meter_groups_by_kind:
  ppk2: [dialout]
  sigrok: [dialout, plugdev]

meter_kinds: >-
  {{ (common_sensors | map(attribute='kind', default='') + common_sensors | map(attribute='chip', default=''))
     | map('lower') | map('trim') }}
# `gatewatt provision` adds those of any plug-in's meters.
meter_all_packages: "{{ meter_packages_by_kind | combine(gatewatt_meter_packages | default({})) }}"
meter_all_groups: "{{ meter_groups_by_kind | combine(gatewatt_meter_groups | default({})) }}"
meter_packages: "{{ meter_kinds | select('in', meter_all_packages) | map('extract', meter_all_packages) | flatten }}"
meter_groups: "{{ meter_kinds | select('in', meter_all_groups) | map('extract', meter_all_groups) | flatten }}"
meter_buses: "{{ common_buses }}"
meter_hz: "{{ gatewatt_i2c_hz | default(100000) | int }}"
meter_default_hz: 100000

meter_is_armbian: "{{ common_host.boot_file.endswith('armbianEnv.txt') }}"
meter_is_raspberry_pi: "{{ common_host.boot_file.endswith('config.txt') }}"
meter_overlays: "{{ gatewatt_i2c_overlays | default(meter_buses | map('regex_replace', '^', 'i2c')) }}"
meter_overlay_folder: /boot/overlay-user
meter_modules_file: /etc/modules-load.d/gatewatt.conf
meter_boot_changed: "{{ meter_env is changed or meter_overlay is changed or meter_config is changed }}"

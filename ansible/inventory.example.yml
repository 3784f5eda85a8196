---
# A bench. Copy this file, put in your own addresses, then:
#
#   gatewatt provision inventory.yml
#   gatewatt doctor --bench inventory.yml
#   gatewatt run quick --bench inventory.yml --out results/quick
#
# This is the largest kind. One board and your PC are enough: see docs/benches.md.
# `ssh USER@ADDRESS` must already work with a key, to root or to a user with sudo.
# A commented line shows the default, unless it says otherwise.
# See docs/guides/paper-bench.md and docs/provisioning.md.
all:
  vars:
    ansible_user: bench

server:
  hosts:
    server.example:
      ansible_host: 192.0.2.10
      # gatewatt_address: 192.0.2.110      # the address under test; by default the one that SSH reached
      # gatewatt_governor: performance     # set for a campaign, and restored after it
      # gatewatt_frequency_khz: 1008000    # pins the frequency; by default the governor chooses
      # gatewatt_programs: /opt/my-build   # its bin, sbin and lib come before the system's; by default none

client:
  hosts:
    client.example:
      ansible_host: 192.0.2.11
      # The same settings as on the server apply here.

meter:
  hosts:
    meter.example:
      ansible_host: 192.0.2.12
      # gatewatt_i2c_hz: 100000            # or 400000, with short wires
      gatewatt_sensors:
        # Header pins 3 and 5 are bus 0 on an Orange Pi PC, and bus 1 on a Raspberry Pi.
        # Read the shunt's value off the resistor: R100 is 0.1, R010 is 0.01.
        server: {bus: 0, address: 0x40, shunt_ohms: 0.1}
        client:
          bus: 0
          address: 0x41                    # jumper A0 bridged
          shunt_ohms: 0.1
          # kind: ina219                   # or ina226
          # shunt_tolerance: 0.01
          # gain: 1.0                      # gain and offset_amps come from a calibration
          # offset_amps: 0.0

# Optional: a host on the switch's mirror port. Without one the client captures, at a cost to its own energy.
# capture:
#   hosts:
#     pc.example:
#       ansible_connection: local          # this machine, which is never rebooted
#       gatewatt_capture_interface: enp3s0 # required: the interface that the mirror port is plugged into

# Optional: InfluxDB and Grafana, on a 64-bit host.
# monitor:
#   hosts:
#     pc.example:
#       ansible_connection: local
#       gatewatt_grafana_listen: 127.0.0.1 # 0.0.0.0 offers Grafana to your network, over plain HTTP
#       gatewatt_grafana_install: true     # false writes Grafana's configuration, but installs nothing

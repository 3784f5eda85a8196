"""A Debian armhf root for the emulated Orange Pi PC."""

from tests.hosts.images import debian_root

# The guest is too slow for a large install, so the card has all that the roles ask for, except Siege.
PACKAGES = (
    *("linux-image-armmp", "systemd-sysv", "systemd-timesyncd", "udev", "dbus", "libpam-systemd", "kmod", "cron"),
    *("apache2", "openssl", "python3-smbus2", "i2c-tools", "device-tree-compiler", "nginx"),
    *("gcc", "libc6-dev", "libssl-dev", "libmbedtls-dev", "libwolfssl-dev", "libtomcrypt-dev", "libtommath-dev"),
    *("nettle-dev", "valgrind", "libzstd-dev", "zlib1g-dev"),
    *("mosquitto", "mosquitto-dev", "libmosquitto-dev", "libcoap3-dev", "libcurl4-openssl-dev"),
    *("ethtool", "wireshark-common"),
)
INITRAMFS = """
mkdir -p "$1/etc/initramfs-tools/conf.d"
printf 'MODULES=list\\nCOMPRESS=gzip\\n' > "$1/etc/initramfs-tools/conf.d/board"
printf '%s\\n' sunxi-mmc mmc_block ext4 fixed > "$1/etc/initramfs-tools/modules"
"""


def board_root():
    return debian_root(
        "--arch=armhf", "--skip=check/qemu", f"--setup-hook={INITRAMFS}", packages=PACKAGES, emulator="qemu-arm"
    )

/* Preloaded, this relays /dev/i2c-N to the Unix socket $GATEWATT_I2C_FOLDER/i2c-N, where bus.py answers.
 *
 * Request: for each message, a `struct part` and the bytes to write. One byte alone asks for the bus's number.
 * Reply: a `struct verdict`, then the bytes read.
 */
#define _GNU_SOURCE
#undef _FILE_OFFSET_BITS /* these would rename the functions defined here */
#undef _TIME_BITS
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/i2c-dev.h>
#include <linux/i2c.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#define EMULATOR_IOCTL 0x07E7
#define MAX_FDS 4096
#define MAX_PACKET 1024
#define NOT_OURS (-2)
#define NEXT(name) ({ static void *next; if (!next) next = dlsym(RTLD_NEXT, #name); (__typeof__(&name))next; })

struct part { uint16_t address, reading, length; };
struct verdict { int64_t result, done_ns; }; /* messages done, or -errno; the wire is busy until done_ns */

static struct { char relayed; uint16_t address; } files[MAX_FDS];

static int relayed(int fd) { return fd >= 0 && fd < MAX_FDS && files[fd].relayed; }

static int fail(int number) { errno = number; return -1; }

static int open_bus(const char *path, int flags) {
    if (strncmp(path, "/dev/i2c-", 9)) return NOT_OURS;
    const char *folder = getenv("GATEWATT_I2C_FOLDER");
    char name[4096];
    struct stat status;
    snprintf(name, sizeof name, "%s/%s", folder ? folder : "/dev", path + 5);
    /* With a folder named, a missing bus is missing: a rehearsal must not reach the machine's own hardware. */
    if (stat(name, &status) || !S_ISSOCK(status.st_mode)) return folder ? fail(ENOENT) : NOT_OURS;
    /* By way of /proc, since a socket's address holds only 108 bytes. */
    int place = openat(AT_FDCWD, name, O_PATH | O_CLOEXEC);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", place);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | (flags & O_CLOEXEC ? SOCK_CLOEXEC : 0), 0);
    int error = fd < 0 || fd >= MAX_FDS ? EMFILE : connect(fd, (void *)&address, sizeof address) ? errno : 0;
    close(place);
    if (error) return close(fd), fail(error);
    files[fd].relayed = 1;
    files[fd].address = 0;
    prctl(PR_SET_TIMERSLACK, 1000UL); /* a real transfer ends with an interrupt, which has no slack */
    return fd;
}

static int exchange(int fd, const void *request, size_t size, char *reply) {
    struct verdict verdict;
    ssize_t done;
    while ((done = send(fd, request, size, MSG_NOSIGNAL)) < 0 && errno == EINTR) {}
    if (done > 0)
        while ((done = recv(fd, reply, sizeof verdict + MAX_PACKET, 0)) < 0 && errno == EINTR) {}
    if (done < (ssize_t)sizeof verdict) return fail(EIO);
    memcpy(&verdict, reply, sizeof verdict);
    struct timespec until = {verdict.done_ns / 1000000000, verdict.done_ns % 1000000000};
    while (verdict.done_ns && clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR) {}
    return verdict.result < 0 ? fail(-verdict.result) : verdict.result;
}

static int transfer(int fd, struct i2c_msg *messages, unsigned count) {
    char request[MAX_PACKET], reply[sizeof(struct verdict) + MAX_PACKET];
    size_t size = 0, total = 0;
    if (!count) return fail(EINVAL);
    for (struct i2c_msg *message = messages; message < messages + count; message++) {
        struct part part = {message->addr, message->flags & I2C_M_RD, message->len};
        if ((total += sizeof part + part.length) > MAX_PACKET) return fail(EINVAL);
        memcpy(request + size, &part, sizeof part);
        size += sizeof part;
        if (!part.reading) memcpy(request + size, message->buf, part.length), size += part.length;
    }
    int done = exchange(fd, request, size, reply);
    if (done < (int)count) return done;
    char *next = reply + sizeof(struct verdict);
    for (struct i2c_msg *message = messages; message < messages + count; message++)
        if (message->flags & I2C_M_RD) memcpy(message->buf, next, message->len), next += message->len;
    return count;
}

/* As the kernel does for an adapter that speaks plain I2C. Words go low byte first. */
static int smbus(int fd, struct i2c_smbus_ioctl_data *call) {
    uint8_t out[1 + I2C_SMBUS_BLOCK_MAX] = {call->command}, *data = (uint8_t *)call->data;
    int reading = call->read_write == I2C_SMBUS_READ, commands = 1, length;
    switch (call->size) {
    case I2C_SMBUS_QUICK: commands = length = 0; break;
    case I2C_SMBUS_BYTE: commands = !reading, length = reading; break;
    case I2C_SMBUS_BYTE_DATA: length = 1; break;
    case I2C_SMBUS_WORD_DATA: length = 2; break;
    case I2C_SMBUS_I2C_BLOCK_BROKEN:
    case I2C_SMBUS_I2C_BLOCK_DATA: length = *data++; break;
    default: return fail(EOPNOTSUPP);
    }
    if (length > I2C_SMBUS_BLOCK_MAX) return fail(EINVAL);
    uint16_t address = files[fd].address;
    struct i2c_msg messages[] = {{address, 0, commands, out}, {address, I2C_M_RD, length, data}};
    if (reading) return transfer(fd, messages + !commands, 1 + commands) < 0 ? -1 : 0;
    if (length) memcpy(out + 1, data, length);
    messages[0].len += length;
    return transfer(fd, messages, 1) < 0 ? -1 : 0;
}

static int bus_ioctl(int fd, unsigned long request, void *argument) {
    char reply[sizeof(struct verdict) + MAX_PACKET];
    struct i2c_rdwr_ioctl_data *call = argument;
    switch (request) {
    case I2C_RDWR: return transfer(fd, call->msgs, call->nmsgs);
    case I2C_SMBUS: return smbus(fd, argument);
    case I2C_SLAVE:
    case I2C_SLAVE_FORCE: files[fd].address = (uintptr_t)argument; return 0;
    case I2C_FUNCS: *(unsigned long *)argument = I2C_FUNC_I2C | I2C_FUNC_SMBUS_EMUL; return 0;
    case I2C_PEC:
    case I2C_RETRIES:
    case I2C_TIMEOUT: return 0;
    case EMULATOR_IOCTL: return exchange(fd, "?", 1, reply);
    default: return fail(ENOTTY);
    }
}

static ssize_t plain(int fd, int flags, const void *buffer, size_t size) {
    struct i2c_msg message = {files[fd].address, flags, size, (uint8_t *)buffer};
    return size > MAX_PACKET ? fail(EINVAL) : transfer(fd, &message, 1) < 0 ? -1 : (ssize_t)size;
}

#define LAST_ARGUMENT(type, after) ({ va_list rest; va_start(rest, after); type last = va_arg(rest, type); va_end(rest); last; })

#define OPEN(name) \
    int name(const char *path, int flags, ...) { \
        int fd = open_bus(path, flags); \
        return fd != NOT_OURS ? fd : NEXT(name)(path, flags, LAST_ARGUMENT(mode_t, flags)); \
    }
OPEN(open)
OPEN(open64)

#define IOCTL(name) \
    int name(int fd, unsigned long request, ...) { \
        void *argument = LAST_ARGUMENT(void *, request); \
        return relayed(fd) && request >> 8 == 7 ? bus_ioctl(fd, request, argument) : NEXT(name)(fd, request, argument); \
    }
IOCTL(ioctl)
IOCTL(__ioctl_time64) /* its name on 32-bit systems with 64-bit time */

ssize_t read(int fd, void *buffer, size_t size) {
    return relayed(fd) ? plain(fd, I2C_M_RD, buffer, size) : NEXT(read)(fd, buffer, size);
}

ssize_t write(int fd, const void *buffer, size_t size) {
    return relayed(fd) ? plain(fd, 0, buffer, size) : NEXT(write)(fd, buffer, size);
}

int close(int fd) {
    if (relayed(fd)) files[fd].relayed = 0;
    return NEXT(close)(fd);
}

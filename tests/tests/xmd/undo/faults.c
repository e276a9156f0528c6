/* Preloaded into xmd, it counts the calls that change the disk below $FAULT_ROOT, and spoils number $FAULT_AT.
 * With FAULT=kill the process dies there, half way through a write. With FAULT=full the disk is full from there on.
 * The file $FAULT_MARK is created to show that the fault was reached. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static long calls;

/* Commands and git are not under test. */
__attribute__((constructor)) static void stay_in_this_process(void) { unsetenv("LD_PRELOAD"); }

static int kills(void) { return strcmp(getenv("FAULT"), "kill") == 0; }

static int is_due(const char *path) {
    const char *root = getenv("FAULT_ROOT");
    if (strncmp(path, root, strlen(root)) != 0) return 0;
    if (__atomic_add_fetch(&calls, 1, __ATOMIC_SEQ_CST) < atol(getenv("FAULT_AT"))) return 0;
    close(syscall(SYS_openat, AT_FDCWD, getenv("FAULT_MARK"), O_CREAT | O_WRONLY, 0600));
    return 1;
}

static int is_due_on(int descriptor) {
    char link[64], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return descriptor > 2 && readlink(link, path, sizeof path - 1) > 0 && is_due(path);
}

static int fail(void) {
    if (kills()) {
        kill(getpid(), SIGKILL);
        pause();
    }
    errno = ENOSPC;
    return -1;
}

ssize_t write(int to, const void *bytes, size_t count) {
    if (!is_due_on(to)) return REAL(write)(to, bytes, count);
    REAL(write)(to, bytes, count / 2);
    return fail();
}

int open64(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int mode = va_arg(rest, int);
    va_end(rest);
    return flags & O_CREAT && is_due(path) ? fail() : REAL(open64)(path, flags, mode);
}

ssize_t copy_file_range(int from, off64_t *at, int to, off64_t *to_at, size_t count, unsigned flags) {
    return is_due_on(to) ? fail() : REAL(copy_file_range)(from, at, to, to_at, count, flags);
}

int fsync(int file) { return is_due_on(file) ? fail() : REAL(fsync)(file); }
int fdatasync(int file) { return is_due_on(file) ? fail() : REAL(fdatasync)(file); }
int fchmod(int file, mode_t mode) { return is_due_on(file) ? fail() : REAL(fchmod)(file, mode); }
int chmod(const char *path, mode_t mode) { return is_due(path) ? fail() : REAL(chmod)(path, mode); }
int mkdir(const char *path, mode_t mode) { return is_due(path) ? fail() : REAL(mkdir)(path, mode); }
int rename(const char *from, const char *to) { return is_due(to) ? fail() : REAL(rename)(from, to); }
int symlink(const char *target, const char *path) { return is_due(path) ? fail() : REAL(symlink)(target, path); }

/* A full disk still lets things be removed. */
int unlink(const char *path) { return kills() && is_due(path) ? fail() : REAL(unlink)(path); }
int rmdir(const char *path) { return kills() && is_due(path) ? fail() : REAL(rmdir)(path); }

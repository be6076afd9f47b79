/* The link of `scripts/cluster --latency`. Usage: relay DEVICE MICROSECONDS COMMAND...
 * Becomes the command. While that runs, a child sends each packet that leaves by the tun device
 * back into it, after the delay. The script has checked the arguments. */
#include <errno.h>
#include <fcntl.h>
#include <linux/if_tun.h>
#include <linux/virtio_net.h>
#include <net/if.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum { LONGEST_PACKET = 65535 + sizeof(struct virtio_net_hdr) };
enum { NANOSECONDS = 1000000000, STATUS_NOT_PERMITTED = 77 };

typedef struct packet {
  struct packet *next;
  int64_t due;
  size_t bytes;
  char data[LONGEST_PACKET];
} packet;

/* All packets wait equally long, so the first is always the next that is due. */
typedef struct {
  packet *first, *last;
  packet *spare; /* a list of those that are not in use */
} queue;

static int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (int64_t)time.tv_sec * NANOSECONDS + time.tv_nsec;
}

/* A network card computes the checksums, at no cost to the ranks' cores. Here none is computed:
 * each packet has a header that says so, and that goes back with it. */
static int open_device(const char *name) {
  struct ifreq request = {.ifr_flags = IFF_TUN | IFF_NO_PI | IFF_VNET_HDR};
  snprintf(request.ifr_name, sizeof request.ifr_name, "%s", name);
  int device = open("/dev/net/tun", O_RDWR | O_NONBLOCK | O_CLOEXEC);
  if (device < 0 || ioctl(device, TUNSETIFF, &request)) return -1;
  return ioctl(device, TUNSETOFFLOAD, TUN_F_CSUM) ? -1 : device;
}

static void take_packets(int device, queue *waiting, int64_t delay) {
  for (;;) {
    if (!waiting->spare) waiting->spare = calloc(1, sizeof(packet));
    packet *taken = waiting->spare;
    ssize_t bytes = taken ? read(device, taken->data, sizeof taken->data) : 0;
    if (bytes <= 0) return;
    waiting->spare = taken->next;
    taken->next = NULL;
    taken->due = now() + delay;
    taken->bytes = (size_t)bytes;
    *(waiting->first ? &waiting->last->next : &waiting->first) = taken;
    waiting->last = taken;
  }
}

static void return_first_packet(int device, queue *waiting) {
  packet *due = waiting->first;
  if (write(device, due->data, due->bytes) < 0) perror("relay: a packet is lost");
  waiting->first = due->next;
  due->next = waiting->spare;
  waiting->spare = due;
}

static _Noreturn void relay(int device, int64_t delay) {
  /* By default a sleep may last 50 microseconds too long, and a rank that computes may then keep
   * the core for milliseconds. The priority takes privileges, and the link works without it. */
  prctl(PR_SET_TIMERSLACK, 1UL);
  sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 1});
  for (queue waiting = {0};;) {
    take_packets(device, &waiting, delay);
    for (int64_t time = now(); waiting.first && waiting.first->due <= time;)
      return_first_packet(device, &waiting);
    /* Waking for each packet of a burst would cost its sender more than a network does. So while
     * packets wait, new ones are taken in batches, up to an eighth of the delay late. */
    int64_t left = waiting.first ? waiting.first->due - now() : 0;
    if (!waiting.first)
      poll(&(struct pollfd){.fd = device, .events = POLLIN}, 1, -1);
    else if (left > 0)
      nanosleep(&(struct timespec){.tv_nsec = left < delay / 8 ? left : delay / 8}, NULL);
  }
}

static int fail(int status, const char *what) {
  fprintf(stderr, "relay: %s: %s\n", what, strerror(errno));
  return status;
}

int main(int argc, char **argv) {
  if (argc < 4) {
    fputs("usage: relay DEVICE MICROSECONDS COMMAND...\n", stderr);
    return 2;
  }
  int device = open_device(argv[1]);
  if (device < 0) return fail(STATUS_NOT_PERMITTED, "cannot open the tun device");
  pid_t command = getpid(), child = fork();
  if (child < 0) return fail(EXIT_FAILURE, "cannot start");
  if (child > 0) {
    execvp(argv[3], &argv[3]);
    return fail(EXIT_FAILURE, argv[3]);
  }
  /* The relay ends with the command, however that ends, and even if it has ended already. */
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != command) return EXIT_SUCCESS;
  relay(device, strtoll(argv[2], NULL, 10) * 1000);
}

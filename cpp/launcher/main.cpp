// The program that `visemic run` puts on the PATH under each HTK tool's name. It hands its open
// files to the server, which runs the tool in a process that has everything loaded, and then it
// stands for that process: it passes signals on, and ends as the tool ended. If no server takes the
// call, the tool starts normally. python/visemic/cli/server/ is the other side.
//
// Only the C library is used, since loading the C++ one would take longer than all the rest.

#include <dirent.h>
#include <poll.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

namespace {

constexpr int kMaxFiles = 253;  // what Linux passes in one message
constexpr int kForwarded[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                              SIGUSR2, SIGALRM, SIGTSTP, SIGCONT};

// Returns a connection to this user's server, or -1.
int connect_to(const char* name) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  const size_t length = name ? strlen(name) : 0;
  if (length == 0 || length >= sizeof address.sun_path) return -1;
  memcpy(address.sun_path + 1, name, length);  // an abstract name, which leaves no file behind
  const int server = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  const socklen_t used = offsetof(sockaddr_un, sun_path) + 1 + length;
  ucred peer{};
  socklen_t size = sizeof peer;
  const bool ours = connect(server, reinterpret_cast<sockaddr*>(&address), used) == 0 &&
                    getsockopt(server, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
                    peer.uid == geteuid();
  return ours ? server : -1;
}

// Lists the inherited file descriptors, and returns their count, or -1.
int list_files(int server, int (&files)[kMaxFiles]) {
  DIR* folder = opendir("/proc/self/fd");
  if (!folder) return -1;
  int count = 0;
  while (const dirent* entry = readdir(folder)) {
    const int file = atoi(entry->d_name);
    if (entry->d_name[0] == '.' || file == server || file == dirfd(folder)) continue;
    if (count < kMaxFiles) files[count] = file;
    ++count;
  }
  closedir(folder);
  return count <= kMaxFiles ? count : -1;
}

// Sends the open files, and as the message's body the numbers that they have here.
bool send_files(int server) {
  int files[kMaxFiles];
  const int count = list_files(server, files);
  if (count < 3 || files[2] != STDERR_FILENO) return false;
  const size_t size = count * sizeof(int);
  iovec numbers{files, size};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof files)] = {};
  msghdr message{};
  message.msg_iov = &numbers;
  message.msg_iovlen = 1;
  message.msg_control = control;
  message.msg_controllen = CMSG_SPACE(size);
  cmsghdr* rights = CMSG_FIRSTHDR(&message);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  rights->cmsg_len = CMSG_LEN(size);
  memcpy(CMSG_DATA(rights), files, size);
  return sendmsg(server, &message, MSG_NOSIGNAL) > 0;
}

bool receive(int server, int& value) { return read(server, &value, sizeof value) == sizeof value; }

// Returns the signals to pass on: not those that the caller has ignored or blocked.
sigset_t forwarded_signals(const sigset_t& blocked) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : kForwarded) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_IGN && !sigismember(&blocked, number)) sigaddset(&signals, number);
  }
  return signals;
}

// Returns the tool's exit status, or minus the signal that killed it.
int wait_for(int server, int signals, pid_t tool) {
  pollfd watched[] = {{server, POLLIN, 0}, {signals, POLLIN, 0}};
  while (poll(watched, 2, -1) < 0 || !watched[0].revents) {
    signalfd_siginfo received;
    if (read(signals, &received, sizeof received) != sizeof received) continue;
    const bool stops = received.ssi_signo == SIGTSTP;
    kill(-tool, stops ? SIGSTOP : received.ssi_signo);
    if (stops) raise(SIGSTOP);
  }
  int status = 0;
  return receive(server, status) ? status : -SIGKILL;
}

[[noreturn]] void end_with(int status) {
  if (status >= 0) _exit(status);
  sigset_t all;
  sigfillset(&all);
  signal(-status, SIG_DFL);
  raise(-status);
  sigprocmask(SIG_UNBLOCK, &all, nullptr);
  _exit(128 - status);
}

// Returns only if no server took the call.
void call_server() {
  const int server = connect_to(getenv("VISEMIC_SERVER"));
  if (server < 0) return;
  sigset_t blocked;
  sigprocmask(SIG_BLOCK, nullptr, &blocked);
  const sigset_t forwarded = forwarded_signals(blocked);
  sigprocmask(SIG_BLOCK, &forwarded, nullptr);
  int tool = 0;
  if (send_files(server) && receive(server, tool) && tool > 0) {
    end_with(wait_for(server, signalfd(-1, &forwarded, SFD_NONBLOCK), tool));
  }
  sigprocmask(SIG_SETMASK, &blocked, nullptr);
}

[[noreturn]] void start_normally(int count, char** arguments) {
  const char* slash = strrchr(arguments[0], '/');
  const char* tool = slash ? slash + 1 : arguments[0];
  const char** command = static_cast<const char**>(calloc(count + 5, sizeof(char*)));
  int length = 0;
  if (const char* python = getenv("VISEMIC_PYTHON")) {
    command[length++] = python;
    command[length++] = "-P";
    command[length++] = "-m";
  }
  command[length++] = "visemic";
  command[length++] = tool;
  memcpy(command + length, arguments + 1, count * sizeof(char*));
  unsetenv("VISEMIC_SERVER");  // or the tool would hand the call back to this program
  execvp(command[0], const_cast<char**>(command));
  perror(command[0]);
  _exit(127);
}

}  // namespace

int main(int count, char** arguments) {
  call_server();
  start_normally(count, arguments);
}

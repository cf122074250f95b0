#include "experiments/runner/execute/worker_processes.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <string_view>
#include <system_error>
#include <utility>

#include "engine/model/errors.hpp"
#include "experiments/host/host.hpp"
#include "experiments/runner/store/codec.hpp"

namespace farm::experiments {
namespace {

void send_bytes(int socket, const void* from, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t sent = send(socket, static_cast<const char*>(from) + done, size - done, MSG_NOSIGNAL);
    if (sent < 0) throw WorkerDied();
    done += sent;
  }
}

void receive_bytes(int socket, void* into, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t received = recv(socket, static_cast<char*>(into) + done, size - done, MSG_WAITALL);
    if (received <= 0) throw WorkerDied();
    done += received;
  }
}

void send_number(int socket, std::size_t number) { send_bytes(socket, &number, sizeof number); }

std::size_t receive_number(int socket) {
  std::size_t number = 0;
  receive_bytes(socket, &number, sizeof number);
  return number;
}

[[noreturn]] void serve(int socket, const WorkerProcesses::Work& work) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // A terminal or Slurm signals every process, and it is for the parent to stop the batch.
  std::signal(SIGINT, SIG_IGN);
  std::signal(SIGTERM, SIG_IGN);
  try {
    while (true) {
      const analysis::RunRecord record = work(receive_number(socket));
      codec::Encoder layout;
      layout(*record.layout);
      codec::Encoder reply;
      reply(layout.bytes, record);
      send_number(socket, reply.bytes.size());
      send_bytes(socket, reply.bytes.data(), reply.bytes.size());
    }
  } catch (...) {
    _exit(1);
  }
}

}  // namespace

void WorkerProcesses::Kill::operator()(Process* process) const {
  kill(process->id, SIGKILL);
  waitpid(process->id, nullptr, 0);
  close(process->socket);
  delete process;
}

WorkerProcesses::WorkerProcesses(int count, const Work& work) {
  std::fflush(nullptr);
  while (std::ssize(idle_) < count) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot start a worker process");
    }
    const int id = host().fork();
    close(ends[id == 0 ? 0 : 1]);
    if (id == 0) serve(ends[1], work);
    idle_.emplace_back(new Process{id, ends[0]});
  }
}

analysis::RunRecord WorkerProcesses::run(std::size_t task, const std::atomic<bool>& cancel) {
  std::unique_lock lock(mutex_);
  if (idle_.empty()) throw Cancelled();  // Only a batch that is ending has lost a process.
  auto process = std::move(idle_.back());
  idle_.pop_back();
  lock.unlock();

  send_number(process->socket, task);
  constexpr int patience_in_ms = 100;
  for (pollfd reply{.fd = process->socket, .events = POLLIN}; poll(&reply, 1, patience_in_ms) <= 0;) {
    if (cancel) throw Cancelled();
  }
  std::string bytes(receive_number(process->socket), '\0');
  receive_bytes(process->socket, bytes.data(), bytes.size());
  std::string layout_bytes;
  analysis::RunRecord record;
  codec::Decoder{bytes}(layout_bytes, record);

  lock.lock();
  idle_.push_back(std::move(process));
  auto& layout = layouts_[layout_bytes];
  if (!layout) {
    analysis::RunLayout decoded;
    codec::Decoder{layout_bytes}(decoded);
    layout = std::make_shared<const analysis::RunLayout>(std::move(decoded));
  }
  record.layout = layout;
  return record;
}

}  // namespace farm::experiments

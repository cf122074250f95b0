#pragma once

#include <map>
#include <string>

#include "engine/kernel/observer.hpp"

namespace farm::experiments {

/// Finds why each rejected job of a run was rejected.
class RejectionRecorder final : public Observer {
 public:
  void report(const RunState& state, RunOutput& output) override;

  /// By job. Each follows "for asking for", and jobs that share a cause get the same words.
  const std::map<JobId, std::string>& causes() const { return causes_; }

 private:
  std::map<JobId, std::string> causes_;
};

}  // namespace farm::experiments

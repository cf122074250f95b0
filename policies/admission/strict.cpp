#include "policies/api/dispatcher.hpp"
#include "policies/api/registry.hpp"

namespace farm::policies {
namespace {

class Strict final : public Admission {
  void admit(Dispatcher& dispatcher) override { dispatcher.start_in_order(); }
  bool needs_room() const override { return true; }
};

}  // namespace

Part strict_admission() {
  return {"strict", "No backfilling: a job that does not fit blocks all jobs behind it", maker<Admission, Strict>()};
}

}  // namespace farm::policies

#pragma once

#include <memory>

#include "policies/order/order.hpp"
#include "policies/registry.hpp"

namespace farm::policies {

/// Makes the order that goes by `key_of(view, job)`, lowest first, and then by arrival.
template <class KeyOf>
Maker<Order> order_by(KeyOf key_of) {
  class KeyedOrder final : public Order {
   public:
    explicit KeyedOrder(KeyOf key) : key_of_(key) {}
    QueuePlace place_of(const View& view, JobId job) override { return {.key = key_of_(view, job)}; }
    Standing standing_of(const View& view, JobId job) override { return {.key = key_of_(view, job)}; }
    bool stands_still() const override { return true; }

   private:
    KeyOf key_of_;
  };
  return [key_of](const View&, const Options&) { return std::make_unique<KeyedOrder>(key_of); };
}

}  // namespace farm::policies

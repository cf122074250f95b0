#include "engine/kernel/queue.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

namespace farm {
namespace {

constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;  // In 64-bit fixed point; a product with it is well mixed.

/// Scatters job numbers, which keeps the treaps shallow without a random stream.
std::uint32_t treap_priority(JobId job) {
  std::uint64_t mixed = static_cast<std::uint64_t>(job + 1) * golden_ratio;
  mixed ^= mixed >> 32;
  return static_cast<std::uint32_t>((mixed * golden_ratio) >> 32);
}

}  // namespace

Queue::Queue(std::span<const Shape> shapes)
    : shape_count_(shapes.size()), active_(shapes.size()), first_active_(shapes.size()) {
  subqueues_.reserve(shapes.size());
  for (ShapeId id = 0; id < std::ssize(shapes); ++id) subqueues_.push_back({.shape = id, .gpus = shapes[id].gpus()});
}

[[gnu::flatten]] int Queue::find_front() const {
  int front = nil;
  double least = std::numeric_limits<double>::infinity();
  for (const int id : subqueues()) {
    const int head = subqueues_[id].head;
    if (ranks_ != nullptr) {
      // Where keys only break ties between ranks, most sub-queues are ruled out without a look at their jobs.
      double rank = (*ranks_)[subqueues_[id].group];
      if (key_weight_ > 0) rank += key_weight_ * static_cast<double>(at(head).key);
      if (rank > least) continue;
      if (rank < std::exchange(least, rank)) front = nil;
    }
    front = front == nil || precedes_in_subqueue(at(head), at(front)) ? head : front;
  }
  return front_ = front;
}

std::size_t Queue::search_alike(std::span<const int> subqueues) const {
  const ShapeId shape = subqueues_[subqueues.front()].shape;
  if (subqueues.size() == 1 || subqueues_[subqueues[1]].shape != shape) return 1;
  const auto is_alike = [&](int id) { return subqueues_[id].shape == shape; };
  return std::partition_point(subqueues.begin() + 2, subqueues.end(), is_alike) - subqueues.begin();
}

int Queue::find_first(int tree, SimTime longest) const {
  if (entries_[tree].least_estimate > longest) return nil;
  while (true) {
    const Entry& entry = entries_[tree];
    const bool is_to_left = entries_[entry.left].least_estimate <= longest;
    if (!is_to_left && entry.waiting.estimate <= longest) return tree;
    tree = is_to_left ? entry.left : entry.right;
  }
}

int Queue::find_first_after(int tree, SimTime longest, const Waiting& after) const {
  // Of the entries on the way down that come later, the last that is short enough, or has such a job to its right.
  int nearest = nil;
  while (entries_[tree].least_estimate <= longest) {
    const Entry& entry = entries_[tree];
    const bool is_later = precedes_in_subqueue(after, entry.waiting);
    if (is_later && min_time(entry.waiting.estimate, entries_[entry.right].least_estimate) <= longest) nearest = tree;
    tree = is_later ? entry.left : entry.right;
  }
  const Entry& entry = entries_[nearest];
  return nearest == nil || entry.waiting.estimate <= longest ? nearest : find_first(entry.right, longest);
}

const Waiting& Queue::shortest_within(int subqueue, SimTime longest, const Waiting& after) const {
  const SimTime least = least_estimate(subqueue);
  if (least > longest) return at(nil);
  if (!after || least > after.estimate) return first_within(subqueue, least, at(nil));
  if (least == after.estimate) {
    if (const Waiting& tied = first_within(subqueue, least, after)) return tied;
  }
  int best = nil;
  find_shortest(subqueues_[subqueue].root, after, longest, best);
  return at(best);
}

void Queue::find_shortest(int tree, const Waiting& after, SimTime& longest, int& best) const {
  for (; entries_[tree].least_estimate <= longest; tree = entries_[tree].right) {
    find_shortest(entries_[tree].left, after, longest, best);
    const Waiting& waiting = entries_[tree].waiting;
    const bool is_after =
        waiting.estimate != after.estimate ? waiting.estimate > after.estimate : precedes_in_subqueue(after, waiting);
    if (is_after && waiting.estimate <= longest) {
      best = tree;
      longest = waiting.estimate - SimTime{1};
    }
  }
}

std::vector<Waiting> Queue::in_order() const {
  std::vector<Waiting> all;
  all.reserve(size_);
  for (const Entry& entry : entries_) {
    if (entry.waiting) all.push_back(entry.waiting);
  }
  std::sort(all.begin(), all.end(), [&](const Waiting& one, const Waiting& other) { return precedes(one, other); });
  return all;
}

int Queue::push(JobId job, int turn, ShapeId shape, SimTime estimate, const QueuePlace& place) {
  const int handle = spare_entry_ != nil ? spare_entry_ : add_entry();
  Entry& entry = entries_[handle];
  spare_entry_ = entry.left;
  const int subqueue_id = (place.group | place.limit_key) == 0 ? shape : subqueue_for(shape, place);
  entry = {{place.key, estimate, job, subqueue_id, turn}, estimate, nil, nil, treap_priority(job)};

  SubQueue& subqueue = subqueues_[subqueue_id];
  if (subqueue.root == nil) {
    subqueue.root = subqueue.head = handle;
    subqueue.shortest = estimate;
    activate(subqueue_id);
  } else {
    insert(handle, subqueue);
  }
  if (++size_ == 1) front_ = handle;
  if (ranks_ != nullptr) {
    note_ranked_job(handle);
  } else if (front_ != nil && precedes_in_subqueue(entry.waiting, at(front_))) {
    front_ = handle;
  }
  return handle;
}

[[gnu::noinline]] void Queue::note_ranked_job(int handle) {
  const int group = subqueues_[at(handle).subqueue].group;
  if (group >= std::ssize(group_sizes_)) group_sizes_.resize(2 * static_cast<std::size_t>(group) + 1);
  ++group_sizes_[group];
  if (remembers_front_ && front_ != nil && precedes(at(handle), at(front_))) front_ = handle;
}

void Queue::insert(int handle, SubQueue& subqueue) {
  Entry& entry = entries_[handle];
  const Waiting& waiting = entry.waiting;
  if (precedes_in_subqueue(waiting, at(subqueue.head))) subqueue.head = handle;
  subqueue.shortest = min_time(subqueue.shortest, waiting.estimate);
  int* link = &subqueue.root;
  while (*link != nil && entries_[*link].priority >= entry.priority) {
    Entry& above = entries_[*link];
    above.least_estimate = min_time(above.least_estimate, waiting.estimate);
    link = precedes_in_subqueue(waiting, above.waiting) ? &above.left : &above.right;
  }
  if (*link != nil) split(*link, waiting, entry.left, entry.right);
  *link = refresh(handle);
}

void Queue::erase(int handle) {
  Entry& entry = entries_[handle];
  SubQueue& subqueue = subqueues_[entry.waiting.subqueue];
  if (subqueue.root == handle && (entry.left | entry.right) == nil) {
    subqueue.root = subqueue.head = nil;
    subqueue.shortest = SimTime::max();
    deactivate(entry.waiting.subqueue);
  } else {
    // The entries on the way down that have a shorter job below them stay as they are.
    const bool is_head = subqueue.head == handle;
    int above = nil;
    int* link = &subqueue.root;
    while (*link != handle && entries_[*link].least_estimate < entry.waiting.estimate) {
      Entry& next = entries_[above = *link];
      link = precedes_in_subqueue(entry.waiting, next.waiting) ? &next.left : &next.right;
    }
    *link = remove(*link, handle);
    subqueue.shortest = entries_[subqueue.root].least_estimate;
    if (is_head) {
      subqueue.head = above;
      for (int below = *link; below != nil; below = entries_[below].left) subqueue.head = below;
    }
  }
  if (ranks_ != nullptr) --group_sizes_[subqueue.group];
  front_ = front_ == handle ? nil : front_;
  entry.waiting.job = no_job;
  entry.left = std::exchange(spare_entry_, handle);
  --size_;
}

[[gnu::noinline]] int Queue::add_entry() {
  entries_.emplace_back();
  return static_cast<int>(entries_.size()) - 1;
}

[[gnu::noinline]] int Queue::subqueue_for(ShapeId shape, const QueuePlace& place) {
  int id = buckets_.empty() ? nil : bucket_of(shape, place.group, place.limit_key);
  for (; id != nil; id = subqueues_[id].next_in_bucket) {
    const SubQueue& known = subqueues_[id];
    if (known.group == place.group && known.shape == shape && known.limit_key == place.limit_key) return id;
  }
  return add_subqueue(shape, place);
}

[[gnu::noinline]] int Queue::add_subqueue(ShapeId shape, const QueuePlace& place) {
  const std::size_t added = subqueues_.size();
  subqueues_.push_back(
      {.shape = shape, .group = place.group, .limit_key = place.limit_key, .gpus = subqueues_[shape].gpus});
  if (subqueues_.size() > active_.size()) {
    active_.insert(active_.begin(), subqueues_.size(), 0);
    first_active_ += subqueues_.size();
  }
  const bool is_crowded = 2 * subqueues_.size() > buckets_.size();
  if (is_crowded) buckets_.assign(std::bit_ceil(2 * subqueues_.size()), nil);
  for (std::size_t id = is_crowded ? shape_count_ : added; id <= added; ++id) {
    SubQueue& subqueue = subqueues_[id];
    int& bucket = bucket_of(subqueue.shape, subqueue.group, subqueue.limit_key);
    subqueue.next_in_bucket = std::exchange(bucket, static_cast<int>(id));
  }
  return static_cast<int>(added);
}

int& Queue::bucket_of(ShapeId shape, int group, int limit_key) {
  std::uint64_t hash = 0;
  for (const int part : {shape, group, limit_key}) hash = (hash + static_cast<std::uint64_t>(part)) * golden_ratio;
  return buckets_[(hash ^ hash >> 32) & (buckets_.size() - 1)];
}

void Queue::activate(int subqueue) {
  const ShapeId shape = subqueues_[subqueue].shape;
  int* place = active_.data() + --first_active_;
  for (const int* const last = &active_.back(); place != last && subqueues_[place[1]].shape <= shape; ++place) {
    place[0] = place[1];
  }
  *place = subqueue;
  least_gpus_ = std::min(least_gpus_, subqueues_[subqueue].gpus);
}

void Queue::deactivate(int subqueue) {
  int* place = active_.data() + first_active_++;
  for (int carried = *place; carried != subqueue;) std::swap(carried, *++place);
  least_gpus_ = first_active_ == active_.size() ? unlimited : subqueues_[active_[first_active_]].gpus;
}

[[gnu::always_inline]] inline int Queue::refresh(int tree) {
  Entry& entry = entries_[tree];
  entry.least_estimate = min_time(entry.waiting.estimate,
                                  min_time(entries_[entry.left].least_estimate, entries_[entry.right].least_estimate));
  return tree;
}

[[gnu::noinline]] void Queue::split(int tree, const Waiting& at, int& before, int& after) {
  if (tree == nil) {
    before = after = nil;
  } else if (Entry& entry = entries_[tree]; precedes_in_subqueue(entry.waiting, at)) {
    split(entry.right, at, entry.right, after);
    before = refresh(tree);
  } else {
    split(entry.left, at, before, entry.left);
    after = refresh(tree);
  }
}

[[gnu::noinline]] int Queue::merge(int before, int after) {
  if (before == nil || after == nil) return before == nil ? after : before;
  if (entries_[before].priority >= entries_[after].priority) {
    entries_[before].right = merge(entries_[before].right, after);
    return refresh(before);
  }
  entries_[after].left = merge(before, entries_[after].left);
  return refresh(after);
}

[[gnu::noinline]] int Queue::remove(int tree, int handle) {
  Entry& entry = entries_[tree];
  if (tree == handle) return entry.left == nil ? entry.right : merge(entry.left, entry.right);
  int& below = precedes_in_subqueue(entries_[handle].waiting, entry.waiting) ? entry.left : entry.right;
  below = remove(below, handle);
  return refresh(tree);
}

}  // namespace farm

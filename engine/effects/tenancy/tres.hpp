#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

// Slurm's trackable resources.
namespace farm {

struct NodeType;
struct Shape;
class Cluster;

/// A number for each of some resources, under the names below or "gres/gpu:MODEL", in lower case. Memory is in MiB.
using TresList = std::map<std::string, double, std::less<>>;

namespace tres {
inline constexpr const char* cpus = "cpu";
inline constexpr const char* memory = "mem";
inline constexpr const char* nodes = "node";
inline constexpr const char* gpus = "gres/gpu";
inline constexpr const char* billing = "billing";
/// These two are not Slurm's, and let its limits on jobs and on their time be limits like the others.
inline constexpr const char* jobs = "jobs";
inline constexpr const char* seconds = "seconds";
}  // namespace tres

/// What the numbers of a list are. A letter after an amount multiplies it; a weight is for that much.
enum class TresNumbers : bool { amounts, weights };

/// Reads Slurm's "cpu=64,mem=1T,gres/gpu=8". Resources that farm does not track are left out. Throws InputError.
TresList parse_tres_list(std::string_view text, TresNumbers numbers);

/// What a job of that shape asks for of a resource; 0 of billing and seconds, which the shape does not tell. It counts
/// for a model if it can run on no other.
double tres_of(const Shape& shape, std::string_view name, const Cluster& cluster);
/// What one node has; 0 of what it does not count.
double tres_of(const NodeType& type, std::string_view name);

}  // namespace farm

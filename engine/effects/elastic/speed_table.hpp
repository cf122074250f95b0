#pragma once

#include <map>
#include <string>
#include <vector>

namespace farm {

/// The measured speeds of one class of job on one model, by number of GPUs.
class SpeedCurve {
 public:
  /// False if that number already has a speed.
  bool add(int gpus, double speed) { return points_.emplace(gpus, speed).second; }
  /// Linear from 0 to the first point and between points, and level after the last. Next to a 0 it is 0.
  double at(int gpus) const;
  const std::map<int, double>& points() const { return points_; }

 private:
  std::map<int, double> points_;
};

/// One class's curves by `model_key`. The empty model stands for all that have none of their own.
struct ClassSpeeds : std::map<std::string, SpeedCurve> {
  /// Null if there is none.
  const SpeedCurve* on(const std::string& model) const;
  bool tells_models_apart() const { return size() > 1 || !contains(""); }
  /// The speed at which a job's run time was measured: on that model, or on the fastest if that gives none.
  double reference(const std::string& measured_on, int gpus) const;
};

/// By class of job. The empty class stands for all that have no rows of their own.
struct SpeedTable : std::map<std::string, ClassSpeeds> {
  /// False if the table already has such a row.
  bool add(const std::string& job_class, const std::string& model, int gpus, double speed);
  /// Null if there are none.
  const ClassSpeeds* of(const std::string& job_class) const;
  bool names_model(const std::string& model) const;
};

/// `hardware.speeds`: how fast jobs run on each model and number of GPUs.
struct SpeedSettings {
  SpeedTable table;
  double serial = 0;        ///< For classes without rows: the part of the work that more GPUs do not speed up (Amdahl).
  double across_nodes = 1;  ///< How many times as long any job runs on several nodes as on one.
};

}  // namespace farm

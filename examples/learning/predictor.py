"""Learns to predict run times from one half of a log, and orders the jobs of the other half by them."""

import farm
import numpy
from logs import two_specs

training, test = two_specs(__doc__)
past = training["workload"]["trace"]
users = {user: place for place, user in enumerate(past.user.unique())}


def features(user: str, estimate: float, gpus: float) -> list[float]:
    row = [0.0] * len(users) + [1, numpy.log(estimate), numpy.log1p(gpus)]
    if user in users:
        row[users[user]] = 1
    return row


# Ridge regression on the logarithm of the run time.
known = numpy.array([features(job.user, job.estimate, job.gpus) for job in past.itertuples()])
weights = numpy.linalg.solve(known.T @ known + numpy.eye(known.shape[1]), known.T @ numpy.log(past.duration.to_numpy()))


@farm.order
def predicted(job: farm.Job, view: farm.View) -> float:
    """Shortest predicted run time first"""
    return float(weights @ features(job.user, job.estimate, job.gpus))


orders = ["sjf", "predicted", "fifo", "wfp3", "unicep", "f1"]
print(farm.run(test, set={"policy": [f"{order}+easy" for order in orders]}).summary)

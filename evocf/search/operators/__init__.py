"""The parts of pymoo's NSGA-II: sampling, mating, repair, survival and termination."""

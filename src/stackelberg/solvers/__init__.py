"""One algorithm a module, and the evaluator that scores them all."""

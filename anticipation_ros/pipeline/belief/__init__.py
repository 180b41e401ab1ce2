"""One belief over the task, the step and the progress, which every input only re-weighs."""

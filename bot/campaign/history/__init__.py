"""The journal, and the undo patches and stacks that it stores."""

"""What every layer needs: results, progress, argument checks, memory and threads, and array types."""

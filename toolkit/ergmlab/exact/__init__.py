"""Laws, moments, partition functions and tails at a finite size."""

"""What runs in the GPU bundle. It may import PyTorch and the standard library, and nothing else."""

"""Drop-in replacements for `torch.optim.AdamW` and `torch.nn.utils.clip_grad_norm_`.

Both work in place, on CPU and CUDA tensors. Kiln does not link to PyTorch.
"""

from kiln_compute.torch._adamw import AdamW
from kiln_compute.torch._clip import clip_grad_norm_

__all__ = ["AdamW", "clip_grad_norm_"]

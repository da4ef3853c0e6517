"""Pictures of how a run is going."""

import cv2
import numpy as np
import torch
from torch import Tensor

from daftgan_core.networks.model import Model
from daftgan_core.training.samples import Batch


@torch.no_grad()
def sample_sheet(model: Model, batch: Batch, variants: int = 3) -> bytes:
    """Return a PNG with one column a sample: its prompt, the photo, the hole, then variants."""
    text, random = model.read(batch.prompts), torch.Generator().manual_seed(0)
    noises = [model.prior.sample(text.sentence, random, 0.7) for _ in range(variants)]
    fills = [batch.shown(model.generator(batch.image, batch.hole, text, noise, batch.prefill)) for noise in noises]
    rows = [_strip(images) for images in (batch.image, batch.image * (1 - batch.hole), *fills)]
    side, heading = batch.image.shape[2], np.full((16, rows[0].shape[1], 3), 255, np.uint8)
    for index, prompt in enumerate(batch.prompts):
        cv2.putText(heading[:, index * side : (index + 1) * side], prompt, (2, 11), cv2.FONT_HERSHEY_PLAIN, 0.75, 0)
    return cv2.imencode(".png", np.vstack([heading, *rows])[..., ::-1])[1].tobytes()


def _strip(images: Tensor) -> np.ndarray:
    return np.hstack(list(((images + 1) * 127.5).clamp(0, 255).byte().permute(0, 2, 3, 1).cpu().numpy()))

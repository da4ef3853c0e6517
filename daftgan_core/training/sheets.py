"""Pictures of how a run is going."""

import math

import cv2
import numpy as np
import torch
from torch import Tensor

from daftgan_core.networks.model import Model
from daftgan_core.training.batches import Batch
from daftgan_core.training.trainer import noise_for

MOST_COLUMNS = 12


@torch.no_grad()
def sample_sheet(model: Model, batch: Batch, prompts: list[str]) -> bytes:
    """Return a PNG with one column a sample: its prompt, the photo, the hole, the fill and its matte."""
    noise = noise_for(model, batch, torch.Generator().manual_seed(0))
    generated = model(batch.image, batch.hole, model.read(prompts), noise)
    pictures = [batch.image, batch.image * (1 - batch.hole), batch.shown(generated)]
    if generated.matte is not None:
        pictures.append((2 * generated.matte.sigmoid() - 1).expand_as(batch.image))
    shown = slice(None, None, math.ceil(len(prompts) / MOST_COLUMNS))
    rows = [_strip(images[shown]) for images in pictures]
    side = batch.image.shape[2]
    heading = np.full((16, rows[0].shape[1], 3), 255, np.uint8)
    for index, prompt in enumerate(prompts[shown]):
        cv2.putText(heading[:, index * side : (index + 1) * side], prompt, (2, 11), cv2.FONT_HERSHEY_PLAIN, 0.75, 0)
    return cv2.imencode(".png", np.vstack([heading, *rows])[..., ::-1])[1].tobytes()


def _strip(images: Tensor) -> np.ndarray:
    return np.hstack(list(((images + 1) * 127.5).clamp(0, 255).byte().permute(0, 2, 3, 1).cpu().numpy()))


def loss_plot(rows: list[dict[str, float]]) -> bytes:
    """Return a PNG with one panel a loss term, against the step."""
    panels = []
    for name in dict.fromkeys(name for row in rows for name in row if name not in ("step", "seconds")):
        points = np.nan_to_num([(row["step"], row[name]) for row in rows if name in row], posinf=0, neginf=0)
        panel = np.full((110, 640, 3), 255, np.uint8)
        (low, high) = (points.min(0), points.max(0))
        places = (points - low) / np.maximum(high - low, 1e-9) * (620, -80) + (10, 104)
        cv2.polylines(panel, [np.rint(places).astype(np.int32)], False, (196, 103, 37), 1, cv2.LINE_AA)
        title = f"{name}: {low[1]:.3g} to {high[1]:.3g}, over steps {low[0]:.0f} to {high[0]:.0f}"
        panels.append(cv2.putText(panel, title, (10, 16), cv2.FONT_HERSHEY_PLAIN, 1, 0))
    return cv2.imencode(".png", np.vstack(panels))[1].tobytes()

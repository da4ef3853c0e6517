"""Loading and running a pipeline. Importing this loads torch and diffusers."""

import inspect
from pathlib import Path
from typing import Any

import diffusers
import numpy as np
import torch
from PIL import Image

from daftgan_core.downloads import pipelines
from daftgan_core.engines.sampling import Sampling
from daftgan_core.errors import InputError
from daftgan_core.imaging.colour import from_unit
from daftgan_core.inference.control import Control
from daftgan_core.networks.devices import choose_device, has_float16, run_on, usable
from daftgan_core.networks.library import prepare_transformers


class Pipeline:
    def __init__(self, folder: Path, device: str) -> None:
        prepare_transformers()
        diffusers.utils.logging.set_verbosity_error()
        diffusers.utils.logging.disable_progress_bar()
        self._folder = folder
        self._class = pipelines.class_of(folder)
        self._device = choose_device(device)
        self.device_name = usable(self._device).type
        self._loaded: tuple[torch.dtype, Any] | None = None
        pipeline = self._for(usable(self._device))
        unet = getattr(pipeline, "unet", None)
        latent = getattr(pipeline, "default_sample_size", None) or getattr(unet and unet.config, "sample_size", None)
        self.side = int(np.max(latent or 64)) * getattr(pipeline, "vae_scale_factor", 8)

    def run(
        self, rgb: np.ndarray, hole: np.ndarray, text: str, seed: int, sampling: Sampling, control: Control
    ) -> np.ndarray | None:
        """Return None if the pipeline's safety checker withholds the picture."""

        def stepped(pipeline: Any, step: int, time: object, tensors: dict[str, Any]) -> dict[str, Any]:
            control.reached(min((step + 1) / sampling.steps, 1))
            return tensors

        # Nothing that was there may shape the result. But SDXL gives noise at full strength, so it skips an extra step.
        skips = "XL" in self._class
        settings = {
            "prompt": text,
            "negative_prompt": sampling.negative_prompt or None,
            "image": Image.fromarray(from_unit(rgb, np.uint8)),
            "mask_image": Image.fromarray(hole * np.uint8(255)),
            "height": hole.shape[0],
            "width": hole.shape[1],
            "strength": 0.9999 if skips else 1.0,
            "num_inference_steps": sampling.steps + skips,
            "guidance_scale": sampling.guidance,
            "callback_on_step_end": stepped,
        }

        def work(device: torch.device) -> np.ndarray | None:
            pipeline = self._for(device).to(device)
            accepted = inspect.signature(pipeline.__call__).parameters
            given = {name: value for name, value in settings.items() if name in accepted and value is not None}
            output = pipeline(generator=torch.Generator().manual_seed(seed), output_type="np", **given)
            return None if any(getattr(output, "nsfw_content_detected", None) or ()) else output.images[0]

        return run_on(self._device, work, control)

    def _for(self, device: torch.device) -> Any:
        """Loaded afresh for another precision, since rounding to half cannot be undone."""
        precision = torch.float16 if has_float16(device) else torch.float32
        if self._loaded is None or self._loaded[0] != precision:
            self._loaded = None
            halved = any(self._folder.glob("*/*.fp16*.safetensors"))
            is_fill = self._class == pipelines.FLUX_FILL  # which the automatic choice lacks
            loader = diffusers.FluxFillPipeline if is_fill else diffusers.AutoPipelineForInpainting
            try:
                pipeline = loader.from_pretrained(
                    self._folder,
                    use_safetensors=True,
                    local_files_only=True,
                    trust_remote_code=False,
                    dtype=precision,
                    variant="fp16" if halved else None,
                )
            except MemoryError:
                raise
            except Exception as error:  # each part has a loader, with errors of its own
                reason = " ".join(str(error).split())[:300]
                raise InputError(f"{self._folder}: cannot be loaded as an inpainting pipeline: {reason}") from error
            pipeline.set_progress_bar_config(disable=True)
            self._loaded = precision, pipeline
        return self._loaded[1]

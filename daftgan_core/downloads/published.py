"""The models that can be downloaded, each from its publisher's repository at Hugging Face."""

from dataclasses import dataclass

PIPELINE_INDEX = "model_index.json"


@dataclass(frozen=True)
class Published:
    name: str
    """What users type, and the name of its folder."""
    title: str
    repository: str
    file: str = PIPELINE_INDEX
    """The model itself, or the index of a diffusion pipeline."""
    size: int = 0
    """In bytes. It is exact if there is a `sha256`, and 0 if it is not known."""
    licence: str = "see its page"
    use: str = "draws what a prompt says"
    sha256: str = ""
    """Without one, the hub is asked."""
    resumes: bool = True
    """Whether a broken download is kept, for the next to go on from."""

    @property
    def description(self) -> str:
        size = f"{self.size / 1e6:,.0f} MB; " if self.size else ""
        return f"{self.title} ({size}licence: {self.licence})"


SEGMENT_ANYTHING = Published(
    "segment-anything-2.1",
    "Segment Anything 2.1",
    "facebook/sam2.1-hiera-tiny",
    "model.safetensors",
    155_908_064,
    "Apache 2.0",
    "outlines what you click, or what is found",
    "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
    resumes=False,
)
DETECTOR = Published(
    "detr",
    "DETR",
    "facebook/detr-resnet-50",
    "model.safetensors",
    166_587_896,
    "Apache 2.0",
    "finds people and things by name",
    "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
    resumes=False,
)
LAMA = Published(
    "lama",
    "LaMa",
    "opencv/inpainting_lama",
    "inpainting_lama_2025jan.onnx",
    92_591_623,
    "Apache 2.0",
    "removes",
    "7df918ac3921d3daf0aae1d219776cf0dc4e4935f035af81841b40adcf74fdf2",
)
MIGAN = Published(
    "migan",
    "MI-GAN",
    "andraniksargsyan/migan",
    "migan_pipeline_v2.onnx",
    28_079_181,
    "MIT",
    "removes",
    "6f1f3530a1a2324b19752018ce756088b07973cda8d7d890034ace5c8a48c40b",
)
STABLE_DIFFUSION = Published(
    "stable-diffusion",
    "Stable Diffusion 1.5 Inpainting",
    "stable-diffusion-v1-5/stable-diffusion-inpainting",
    size=2_700_000_000,
    licence="CreativeML OpenRAIL-M",
)
FOR_FINDING = DETECTOR, SEGMENT_ANYTHING
FOR_FILLING = LAMA, MIGAN, STABLE_DIFFUSION


def pipeline_at(repository: str) -> Published:
    return Published(repository.replace("/", "--"), repository, repository)

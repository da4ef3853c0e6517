"""Small models with the inputs and outputs of the published ones, for the real runtimes to run."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper, save


def onnx_file(path, kind, fault=""):
    """It fills the hole with the mean of the known pixels in the left half, so a mirrored view gives another."""
    nodes, constants, as_bytes = [], [], kind == "migan"

    def op(name, *inputs, **attributes):
        names = [x if isinstance(x, str) else constant(x) for x in inputs]
        nodes.append(helper.make_node(name, names, [f"n{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def constant(value):
        value = value if isinstance(value, np.ndarray) else np.float32(value)
        constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(constants)}"))
        return constants[-1].name

    image, mask = (op("Div", op("Cast", x, to=TensorProto.FLOAT), 255 if as_bytes else 1) for x in ("image", "mask"))
    known = mask if as_bytes != (fault == "inverted") else op("Sub", 1, mask)
    weight = op("Mul", known, np.where(np.arange(512) < 60, 1, 0.01).astype(np.float32))
    mean = op(
        "Div", op("GlobalAveragePool", op("Mul", image, weight)), op("Add", op("GlobalAveragePool", weight), 1e-9)
    )
    if fault == "ring":
        image = op("Mul", image, known)
    if as_bytes or fault == "ring":  # as MI-GAN's published file does, it blends its input a little way into the hole
        known = op("MaxPool", known, kernel_shape=[3, 3], pads=[1] * 4)
        known = op("AveragePool", known, kernel_shape=[5, 5], pads=[2] * 4)
    result = op("Add", op("Mul", image, known), op("Mul", mean, op("Sub", 1, known)))
    if fault == "swapped":
        result = op("Gather", result, np.array([2, 1, 0]), axis=1)
    result = op("Mul", result, {"unit": 1, "nan": np.nan, "large": 65_535}.get(fault, 255))
    element = TensorProto.UINT8 if as_bytes else TensorProto.FLOAT
    nodes.append(helper.make_node("Cast", [result], ["result" if as_bytes else "output"], to=element))
    sides = ["height", "width"] if as_bytes else [512, 512]
    image, mask, output = (
        helper.make_tensor_value_info(name, element, ["batch", channels, *sides])
        for name, channels in (("image", 3), ("mask", 1), (nodes[-1].output[0], 3))
    )
    graph = helper.make_graph(nodes, kind, [image, mask], [output], constants)
    save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), path)
    return path


def pipeline_folder(folder):
    """Stable Diffusion's inpainting pipeline, with a few random weights."""
    import torch
    from diffusers import AutoencoderKL, DDIMScheduler, StableDiffusionInpaintPipeline, UNet2DConditionModel
    from transformers import CLIPTextConfig, CLIPTextModel, CLIPTokenizer

    torch.manual_seed(0)
    letters = [letter + end for letter in "abcdefghijklmnopqrstuvwxyz" for end in ("", "</w>")]
    vocabulary = {word: n for n, word in enumerate(["<|startoftext|>", "<|endoftext|>", *letters])}
    text = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    StableDiffusionInpaintPipeline(
        AutoencoderKL(
            down_block_types=["DownEncoderBlock2D"] * 3,
            up_block_types=["UpDecoderBlock2D"] * 3,
            block_out_channels=[8] * 3,
            norm_num_groups=4,
        ),
        CLIPTextModel(CLIPTextConfig(vocab_size=len(vocabulary), bos_token_id=0, eos_token_id=1, **text)),
        CLIPTokenizer(vocabulary, [], model_max_length=32),
        UNet2DConditionModel(
            sample_size=32,
            in_channels=9,
            down_block_types=["DownBlock2D", "CrossAttnDownBlock2D"],
            up_block_types=["CrossAttnUpBlock2D", "UpBlock2D"],
            block_out_channels=[8, 8],
            layers_per_block=1,
            norm_num_groups=4,
            cross_attention_dim=8,
            attention_head_dim=2,
        ),
        DDIMScheduler(steps_offset=1, clip_sample=False),
        None,
        None,
        requires_safety_checker=False,
    ).save_pretrained(folder)
    return folder

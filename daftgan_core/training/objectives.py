"""What the generator and the critic each minimise: the paper's losses, or cheaper ones for `compact`."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from daftgan_core.networks.backbones import Backbone, Vgg19
from daftgan_core.networks.damsm import ImageEncoder, Text
from daftgan_core.networks.discriminator import Critic, FeatureCritic, PixelCritic
from daftgan_core.networks.generator import Generated
from daftgan_core.networks.model import Model
from daftgan_core.networks.pooling import pooled
from daftgan_core.training import losses
from daftgan_core.training.batches import Batch

Terms = dict[str, Tensor]
"""Weighted loss terms by name. Their sum is the loss."""


class Views(NamedTuple):
    """The two pictures and their backbone features, computed once and shared by every loss."""

    real: Tensor
    fake: Tensor
    hole: Tensor
    real_features: list[Tensor]
    fake_features: list[Tensor]


class Objective(nn.Module):
    def __init__(self, backbone: Backbone, image_encoder: ImageEncoder, critic: Critic) -> None:
        super().__init__()
        self.backbone = backbone
        self.image_encoder = image_encoder
        self.critic = critic

    def view(self, batch: Batch, fake: Tensor) -> Views:
        raise NotImplementedError

    def generator_terms(self, batch: Batch, text: Text, generated: Generated, views: Views) -> Terms:
        raise NotImplementedError

    def critic_terms(self, batch: Batch, text: Text, views: Views) -> Terms:
        raise NotImplementedError

    def forward(self, batch: Batch, text: Text, views: Views) -> Terms:
        """The critic's side, under the name that DistributedDataParallel calls."""
        return self.critic_terms(batch, text, views)

    def _damsm(self, alike: Tensor, text: Text, features: list[Tensor]) -> Tensor:
        regions, whole = self.image_encoder(*self.backbone.describe(features))
        return losses.damsm(regions, whole, text, alike)


class PaperObjective(Objective):
    """Equations 13 and 17. The adversarial term is -D, which suits a hinge critic, in place of -log D."""

    def __init__(self, model: Model, backbone: Backbone, vgg: Vgg19) -> None:
        super().__init__(backbone, model.image_encoder, PixelCritic(model.config.size, model.config.text))
        self.vgg = vgg

    def view(self, batch: Batch, fake: Tensor) -> Views:
        return Views(batch.image, fake, batch.hole, self.vgg(batch.image), self.vgg(fake))

    def generator_terms(self, batch: Batch, text: Text, generated: Generated, views: Views) -> Terms:
        return {
            "perceptual": 0.2 * losses.perceptual(views.fake_features, views.real_features),
            "adversarial": -self._score(views.fake, text.sentence).mean(),
            "attention": losses.attention_weighted(views.fake, views.real, generated.attention),
            "damsm": 0.01 * self._damsm(batch.alike, text, self.backbone(views.fake)),
        }

    def critic_terms(self, batch: Batch, text: Text, views: Views) -> Terms:
        seen = self.critic.look(views.real, [])
        (real,), (mismatched,) = (self.critic.score(seen, s) for s in (text.sentence, text.sentence.roll(1, 0)))
        return {
            "hinge": losses.hinge(real, self._score(views.fake, text.sentence), mismatched).mean(),
            "penalty": losses.matching_aware_penalty(self._score, views.real, text.sentence),
        }

    def _score(self, image: Tensor, sentence: Tensor) -> Tensor:
        return self.critic.score(self.critic.look(image, []), sentence)[0]


class FeatureObjective(Objective):
    """One pass of the backbone serves the perceptual loss, DAMSM and the critic."""

    def __init__(self, model: Model, backbone: Backbone) -> None:
        super().__init__(backbone, model.image_encoder, FeatureCritic(model.config.text))

    def view(self, batch: Batch, fake: Tensor) -> Views:
        """The backbone's time goes with the area, so it sees each sample reduced or, for a close-up, a part in full."""
        side = fake.shape[2]
        shown = side * 7 // 8
        seen = min(shown, self.backbone.most_side)
        step = torch.where(batch.close_up, 1, shown / seen)[:, None]
        # A shifting crop keeps the backbone's strides from printing a grid on the fill.
        shifted = (side - shown) // 2 + batch.focus % 4 - 2
        corner = torch.where(batch.close_up[:, None], (batch.focus - seen // 2).clamp(0, side - seen), shifted)
        places = corner[..., None] + (step * (torch.arange(seen, device=fake.device) + 0.5))[:, None]
        xs, ys = (2 * places / side - 1).unbind(1)
        grid = torch.stack(torch.broadcast_tensors(xs[:, None], ys[..., None]), 3)
        real, fake, hole = (F.grid_sample(x, grid, align_corners=False) for x in (batch.image, fake, batch.hole))
        return Views(real, fake, hole, self.backbone(real), self.backbone(fake))

    def generator_terms(self, batch: Batch, text: Text, generated: Generated, views: Views) -> Terms:
        # Nothing says where each blade of grass goes, and asking for that would give a blur.
        exact = torch.where(batch.stuff, 0.5, 1.0)
        fine = _over_hole([(views.fake - views.real).abs().mean(1, keepdim=True)], views.hole)
        error = F.avg_pool2d(generated.image - batch.image, max(batch.image.shape[2] // 32, 1))
        broad = _over_hole([error.abs().mean(1, keepdim=True)], batch.hole)
        pairs = list(zip(views.fake_features, views.real_features, strict=True))
        gaps = [(fake - real).abs().mean(1, keepdim=True).float() / real.mean().clamp_min(1e-3) for fake, real in pairs]
        scores = self.critic.score(self.critic.look(views.fake, views.fake_features), text.sentence)
        unjudged = batch.alike | batch.close_up | batch.close_up[:, None]  # a caption describes the whole
        terms = {
            "pixel": 1.5 * (exact * fine + broad).mean(),
            "perceptual": 0.9 * (exact * _over_hole(gaps, views.hole)).mean(),
            "texture": 0.6 * _texture_gap(pairs, views.hole).mean(),
            "adversarial": 0.4 * _over_hole([F.softplus(-score) for score in scores], views.hole).mean(),
            "damsm": 0.02 * self._damsm(unjudged, text, views.fake_features),
        }
        if generated.matte is not None:
            missed = F.binary_cross_entropy_with_logits(generated.matte, batch.matte, reduction="none")
            terms["matte"] = (batch.outlined * (_over_hole([missed], batch.hole) + missed.mean((1, 2, 3)) / 2)).mean()
        return terms

    def critic_terms(self, batch: Batch, text: Text, views: Views) -> Terms:
        seen = self.critic.look(views.real, views.real_features)
        real = self.critic.score(seen, text.sentence)
        seen_fake = self.critic.look(views.fake, [f.detach() for f in views.fake_features])
        fake = self.critic.score(seen_fake, text.sentence)
        # Only the last head reads the sentence, and the same prompt twice is no mismatch.
        other = text.sentence.roll(1, 0)
        differs = (other != text.sentence).any(1)[:, None, None, None]
        mismatched = [*fake[:-1], torch.where(differs, self.critic.score(seen, other)[-1], fake[-1])]
        return {"hinge": _over_hole(list(map(losses.hinge, real, fake, mismatched)), views.hole).mean()}


def finding_loss(batch: Batch, found: Tensor) -> Tensor:
    """`found` has the finder's logits for each sample's own prompt, then for its rival's, which it must not find.

    Only what is visible is judged.
    """
    size = found.shape[2], found.shape[3]
    visible, matte = (pooled(x, *size) for x in (1 - batch.hole, batch.matte))
    wanted = torch.cat([matte, torch.zeros_like(matte)], 1)
    missed = F.binary_cross_entropy_with_logits(found, wanted, reduction="none")
    known = torch.stack([batch.outlined, batch.has_rival], 1)
    return (known * (missed * visible.square()).mean((2, 3))).sum(1).mean()


def _hole_weights(hole: Tensor, like: Tensor) -> Tensor:
    weights = hole if hole.shape[2:] == like.shape[2:] else pooled(hole, like.shape[2], like.shape[3])
    return weights / weights.sum((2, 3), keepdim=True).clamp_min(1)


def _over_hole(maps: list[Tensor], hole: Tensor) -> Tensor:
    """Average N x 1 x h x w maps over each sample's hole, then over the maps."""
    return torch.stack([(x * _hole_weights(hole, x)).sum((1, 2, 3)) for x in maps]).mean(0)


def _texture_gap(pairs: list[tuple[Tensor, Tensor]], hole: Tensor) -> Tensor:
    """The gap in the means and spreads of the hole's features: it asks for petals without saying where."""
    gaps = []
    for fake, real in pairs:
        weights = _hole_weights(hole, real).flatten(2)
        made, wanted = (
            torch.cat([(weights @ x).float(), ((weights @ (x * x)).float() + 1e-3).sqrt()], 2)[:, 0]
            for x in (fake.flatten(2).transpose(1, 2), real.flatten(2).transpose(1, 2))
        )
        gaps.append((made - wanted).abs().mean(1) / wanted.mean().clamp_min(1e-3))
    return torch.stack(gaps).mean(0)

"""What the generator and the critic each minimise, for the two ways of training."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from daftgan_core.networks.backbones import Backbone, Panel, Vgg19
from daftgan_core.networks.damsm import ImageEncoder, Text
from daftgan_core.networks.discriminator import PANEL_HEADS, RESNET_HEADS, Critic, FeatureCritic, PixelCritic
from daftgan_core.networks.generator import Generated
from daftgan_core.networks.model import Model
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
    seen: Tensor
    """The hole, in the picture that the features are of."""
    close_up: bool = False
    """That picture is a part of the whole."""


class Objective(nn.Module):
    def __init__(self, backbone: Backbone, image_encoder: ImageEncoder, critic: Critic) -> None:
        super().__init__()
        self.backbone, self.image_encoder, self.critic = backbone, image_encoder, critic

    def view(self, batch: Batch, fake: Tensor, random: torch.Generator) -> Views:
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

    def view(self, batch: Batch, fake: Tensor, random: torch.Generator) -> Views:
        return Views(batch.image, fake, batch.hole, self.vgg(batch.image), self.vgg(fake), batch.hole)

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


class Emphasis(NamedTuple):
    """What `FeatureObjective` stresses."""

    pixel: float = 1.5
    perceptual: float = 0.7
    adversarial: float = 0.6
    close_ups: float = 0.25
    """Share of steps in which the backbone sees a part in full."""


USUAL, SHARP = Emphasis(), Emphasis(pixel=1, perceptual=1)


class FeatureObjective(Objective):
    """One pass of the backbone serves the perceptual loss, DAMSM and the critic.

    Those judge only prompted samples. With an empty prompt they would teach the generator to invent things, and the
    detail stage wants only its broad shapes, so pixels alone judge those.
    """

    def __init__(self, model: Model, backbone: Backbone, emphasis: Emphasis = USUAL) -> None:
        heads = PANEL_HEADS if isinstance(backbone, Panel) else RESNET_HEADS
        super().__init__(backbone, model.image_encoder, FeatureCritic(heads, model.config.text))
        self.emphasis = emphasis

    def view(self, batch: Batch, fake: Tensor, random: torch.Generator) -> Views:
        # A shifting crop saves time, and keeps the backbone's strides from printing a grid on the fill.
        side = fake.shape[2]
        corner = (batch.shift + side // 16).clamp(0, side // 8)
        rows, columns = corner[:, None] + torch.arange(side * 7 // 8, device=fake.device)
        real, fake, hole, matte = (
            x.index_select(0, batch.judged).index_select(2, rows).index_select(3, columns)
            for x in (batch.image, fake, batch.hole, batch.matte)
        )
        # The backbone's time goes with the area, so it sees the whole reduced or, now and then, a part in full.
        most, spare = self.backbone.most_side, real.shape[2] - self.backbone.most_side
        close_up = spare > 0 and float(torch.rand(1, generator=random)) < self.emphasis.close_ups
        seen = [real, fake, hole]
        if close_up:
            seen = _close_ups(seen, matte + 1e-3 * hole, most, random)
        elif spare > 0:
            seen = [F.adaptive_avg_pool2d(x, most) for x in seen]
        return Views(real, fake, hole, self.backbone(seen[0]), self.backbone(seen[1]), seen[2], close_up)

    def generator_terms(self, batch: Batch, text: Text, generated: Generated, views: Views) -> Terms:
        text = text.rows(batch.judged)
        # Nothing says where each blade of grass goes, and asking for that would give a blur.
        exact = torch.where(batch.stuff, 0.5, 1.0)
        errors = batch.shown(generated) - batch.image, F.adaptive_avg_pool2d(generated.image - batch.image, 32)
        fine, broad = (_over_hole([error.abs().mean(1, keepdim=True)], batch.hole) for error in errors)
        pairs = list(zip(views.fake_features, views.real_features, strict=True))
        gaps = [(fake - real).abs().mean(1, keepdim=True).float() / real.mean().clamp_min(1e-3) for fake, real in pairs]
        scores = self.critic.score(self.critic.look(views.fake, views.fake_features), text.sentence)
        fooled = _over_heads([F.softplus(-score) for score in scores], views)
        terms = {
            "pixel": self.emphasis.pixel * (exact * fine + broad).mean(),
            "perceptual": self.emphasis.perceptual * (exact[batch.judged] * _over_hole(gaps, views.seen)).mean(),
            "texture": 0.6 * _texture_gap(pairs, views.seen).mean(),
            "adversarial": self.emphasis.adversarial * fooled.mean(),
        }
        if not views.close_up:
            terms["damsm"] = 0.02 * self._damsm(batch.alike[batch.judged][:, batch.judged], text, views.fake_features)
        if generated.matte is not None:
            missed = F.binary_cross_entropy_with_logits(generated.matte, batch.matte, reduction="none")
            terms["matte"] = _over_hole([missed], batch.hole).mean()
        return terms

    def critic_terms(self, batch: Batch, text: Text, views: Views) -> Terms:
        text, seen = text.rows(batch.judged), self.critic.look(views.real, views.real_features)
        real = self.critic.score(seen, text.sentence)
        seen_fake = self.critic.look(views.fake, [f.detach() for f in views.fake_features])
        fake = self.critic.score(seen_fake, text.sentence)
        # Only the last head reads the sentence, and the same prompt twice is no mismatch.
        other = text.sentence.roll(1, 0)
        differs = (other != text.sentence).any(1)[:, None, None, None]
        mismatched = [*fake[:-1], torch.where(differs, self.critic.score(seen, other)[-1], fake[-1])]
        return {"hinge": _over_heads(list(map(losses.hinge, real, fake, mismatched)), views).mean()}


def _close_ups(pictures: list[Tensor], subject: Tensor, side: int, random: torch.Generator) -> list[Tensor]:
    """Cut each sample around a random point of its subject. A part near the middle would seldom hold a bird's head."""
    height, width = subject.shape[2:]
    points = torch.multinomial(subject.flatten(1).cpu() + 1e-9, 1, generator=random)[:, 0]
    tops = (points // width - side // 2).clamp(0, height - side).tolist()
    lefts = (points % width - side // 2).clamp(0, width - side).tolist()
    return [
        torch.stack([x[:, top : top + side, left : left + side] for x, top, left in zip(xs, tops, lefts, strict=True)])
        for xs in pictures
    ]


def _hole_weights(hole: Tensor, like: Tensor) -> Tensor:
    weights = hole if hole.shape[2:] == like.shape[2:] else F.adaptive_avg_pool2d(hole, (like.shape[2], like.shape[3]))
    return weights / weights.sum((2, 3), keepdim=True).clamp_min(1)


def _over_hole(maps: list[Tensor], hole: Tensor) -> Tensor:
    """Average N x 1 x h x w maps over each sample's hole, then over the maps."""
    return torch.stack([(x * _hole_weights(hole, x)).sum((1, 2, 3)) for x in maps]).mean(0)


def _over_heads(maps: list[Tensor], views: Views) -> Tensor:
    """The critic's first head looks at the pixels, and the others at the features."""
    return torch.lerp(_over_hole(maps[1:], views.seen), _over_hole(maps[:1], views.hole), 1 / len(maps))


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

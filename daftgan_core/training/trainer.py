"""One optimisation step, and the state that a checkpoint must hold for the next."""

import copy
from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor, nn

from daftgan_core.networks.damsm import Text
from daftgan_core.networks.devices import has_bfloat16
from daftgan_core.networks.generator import Generated
from daftgan_core.networks.model import Model
from daftgan_core.networks.prior import Noise
from daftgan_core.training.batches import Batch
from daftgan_core.training.muon import Muon
from daftgan_core.training.objectives import FeatureObjective, Objective, Terms, finding_loss
from daftgan_core.training.recipe import Recipe
from daftgan_core.training.replay import Replay
from daftgan_core.training.team import Team

WARM_UP = 100
"""Steps over which the generator's rate rises from zero."""


def noise_for(model: Model, batch: Batch, random: torch.Generator) -> Noise:
    """An added subject gets its own pose, and some others their outline. The generator decides every other shape."""
    prior = model.prior
    poses = prior.unposed(len(batch.hole), random)
    if prior.fitted:
        poses = torch.where(batch.outline_given[:, None], prior.outlined(batch.matte), poses)
        poses = torch.where(batch.added[:, None], prior.encode(batch.pose), poses)
    return prior.noise(poses, [side // model.config.fold for side in batch.hole.shape[2:]], random)


class Learner(nn.Module):
    """The parts of a model that are trained."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.generator = model.generator
        self.finder = model.finder

    def forward(
        self, batch: Batch, base: Tensor, context: list[Tensor], text: Text, noise: Noise
    ) -> tuple[Generated, Tensor | None]:
        sentences = torch.stack([text.sentence, text.sentence[batch.rival]], 1)
        found = None if self.finder is None else self.finder(context, sentences)
        return self.generator(base, batch.hole, text, noise, context), found


class Trainer:
    """Trains a copy of the model's generator and finder. The model holds their moving average, which is what ships."""

    def __init__(self, model: Model, objective: Objective, recipe: Recipe, frozen_steps: int = 0) -> None:
        """For the first `frozen_steps` only the critic learns: a new one would mislead a trained generator."""
        self.model = model
        self.objective = objective
        self.recipe = recipe
        self.frozen_steps = frozen_steps
        for module in (model, objective):
            module.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._average = Learner(model)
        self.learner = copy.deepcopy(self._average).requires_grad_(True)
        device = model.prior.means.device
        # bfloat16 has float32's range, so it needs no loss scaling.
        self.mixed_precision = has_bfloat16(device)
        self.optimizers = self._optimizers(torch.zeros((), device=device))
        self.steps = 0
        self.seconds = 0.0
        self._random = torch.Generator(device)
        self.join(Team(device))

    def _optimizers(self, rate: Tensor) -> dict[str, torch.optim.Optimizer]:
        """`rate` is a tensor, since a number would be fixed in a recorded step."""
        recipe = self.recipe
        learnt = list(self.learner.parameters())
        kernels = [] if recipe.published else [p for p in learnt if p.ndim == 4]
        others = learnt if recipe.published else [p for p in learnt if p.ndim != 4]
        optimizers: dict[str, torch.optim.Optimizer] = {
            "critic": torch.optim.Adam(self.objective.critic.parameters(), recipe.critic_rate, (0.0, 0.99), fused=True),
            "adam": torch.optim.Adam(others, rate, (0.0 if recipe.published else 0.8, 0.99), fused=True),
        }
        if kernels:
            optimizers["muon"] = Muon(kernels, rate, torch.bfloat16 if self.mixed_precision else torch.float32)
        return optimizers

    def join(self, team: Team) -> None:
        self.team, self._generate, self._criticise = team, team.shared(self.learner), team.shared(self.objective)
        # The paper's objective takes a gradient's gradient.
        steady = team.device.type == "cuda" and team.size == 1 and isinstance(self.objective, FeatureObjective)
        self.replay = Replay(self._learn) if steady else None

    def aside(self) -> AbstractContextManager[object]:
        """A batch that is made in this context does not wait for the step before."""
        replayed = self.replay and self.steps >= self.frozen_steps
        return torch.cuda.stream(self.replay.aside) if self.replay and replayed else nullcontext()

    def step(self, batch: Batch, prompts: list[str], progress: float) -> Terms:
        """Update the generator, then the critic. `progress` runs from 0 to 1. Return the loss terms."""
        self._random.manual_seed(self.steps * self.team.size + self.team.rank)
        learnt = self.steps + 1 - self.frozen_steps
        count = len(prompts) * self.team.size
        with self.aside():
            text = self.model.read(prompts)
            noise = noise_for(self.model, batch, self._random)
        decay = 1 if self.recipe.published else min(1, 2.05 - 2 * progress)
        for name in self.optimizers.keys() - {"critic"}:
            self.optimizers[name].param_groups[0]["lr"].fill_(
                self.recipe.generator_rate * min(1, learnt / WARM_UP) * decay
            )
        if learnt <= 0:
            terms = self._learn(batch, text, noise, frozen=True)
        else:
            terms = (self.replay or self._learn)(batch, text, noise)
            weight = max(self.recipe.averaging, 8 / (8 + learnt))
            with torch.no_grad():
                torch._foreach_lerp_([*self._average.parameters()], [*self.learner.parameters()], weight)
            self.model.samples += count
        self.steps += 1
        return dict(zip(terms, torch.stack(list(terms.values())), strict=True))

    def _learn(self, batch: Batch, text: Text, noise: Noise, frozen: bool = False) -> Terms:
        terms: Terms = {}
        self.objective.critic.requires_grad_(False)
        with torch.set_grad_enabled(not frozen), self._precision():
            generated, found = self._generate(batch, *self.model.prepare(batch.image, batch.hole), text, noise)
            views = self.objective.view(batch, batch.shown(generated))
        if not frozen:
            with self._precision():
                terms = self.objective.generator_terms(batch, text, generated, views)
            if found is not None:
                terms["finder"] = finding_loss(batch, found)
            self._descend(self.learner, terms, [each for name, each in self.optimizers.items() if name != "critic"])
        self.objective.critic.requires_grad_(True)
        with self._precision():
            critic_terms = self._criticise(batch, text, views._replace(fake=views.fake.detach()))
        self._descend(self.objective.critic, critic_terms, [self.optimizers["critic"]])
        return {name: value.detach() for name, value in (terms | critic_terms).items()}

    def state(self) -> dict[str, Tensor]:
        state = {"steps": torch.tensor([self.steps, self.frozen_steps])}
        state["seconds"] = torch.tensor(self.seconds)
        for name, module in self._modules().items():
            state |= module.state_dict(prefix=f"{name}.")
        for name, optimizer in self.optimizers.items():
            for index, moments in optimizer.state_dict()["state"].items():
                state |= {f"optimizer.{name}.{index}.{key}": value for key, value in moments.items()}
        return {name: value.detach().cpu().contiguous() for name, value in state.items()}

    def restore(self, state: dict[str, Tensor]) -> None:
        def below(prefix: str) -> dict[str, Tensor]:
            return {key.removeprefix(prefix): value for key, value in state.items() if key.startswith(prefix)}

        self.steps, self.frozen_steps = state["steps"].tolist()
        self.seconds = float(state["seconds"])
        for name, module in self._modules().items():
            module.load_state_dict(below(f"{name}."))
        for name, optimizer in self.optimizers.items():
            saved = optimizer.state_dict()
            for index, parameter in enumerate(optimizer.param_groups[0]["params"]):
                if moments := below(f"optimizer.{name}.{index}."):
                    # Fused Adam walks raw memory, so each moment must be laid out as its parameter is.
                    saved["state"][index] = {
                        key: value if key == "step" else torch.empty_like(parameter).copy_(value)
                        for key, value in moments.items()
                    }
            optimizer.load_state_dict(saved)

    def _precision(self) -> torch.autocast:
        return torch.autocast(self.team.device.type, torch.bfloat16, enabled=self.mixed_precision)

    def _modules(self) -> dict[str, nn.Module]:
        return {"model": self.model, "learner": self.learner, "critic": self.objective.critic}

    @staticmethod
    def _descend(module: nn.Module, terms: Terms, optimizers: list[torch.optim.Optimizer]) -> None:
        module.zero_grad()
        torch.autograd.backward(torch.stack(list(terms.values())).sum())
        size = nn.utils.clip_grad_norm_(module.parameters(), 2.0)
        if size.is_mps and not size.isfinite():  # Adam on MPS may take no notice of found_inf
            return
        for optimizer in optimizers:
            # It then skips the step by itself, as for GradScaler, and the CPU need not wait to be told.
            optimizer.found_inf = (~size.isfinite()).float()  # type: ignore[attr-defined]
            optimizer.param_groups[0]["capturable"] = size.is_cuda and torch.cuda.is_current_stream_capturing()
            optimizer.step()

"""One optimisation step, and the state that a checkpoint must hold for the next."""

import copy
from contextlib import nullcontext

import torch
from torch import Tensor, nn

from daftgan_core.networks.damsm import Text
from daftgan_core.networks.devices import has_bfloat16
from daftgan_core.networks.model import Model
from daftgan_core.networks.prior import Noise
from daftgan_core.training.batches import Batch, Stack
from daftgan_core.training.objectives import Objective, Terms
from daftgan_core.training.recipe import Recipe
from daftgan_core.training.replay import Replay
from daftgan_core.training.team import Team

WARM_UP = 100
"""Steps over which the generator's rate rises from zero."""


class Trainer:
    """Trains a copy of the model's generator. The model itself holds the moving average, which is what ships."""

    def __init__(self, model: Model, objective: Objective, recipe: Recipe, frozen_steps: int = 0) -> None:
        """For the first `frozen_steps` only the critic learns: a new one would mislead a trained generator."""
        self.model, self.objective, self.recipe, self.frozen_steps = model, objective, recipe, frozen_steps
        self.generator = copy.deepcopy(model.generator).requires_grad_(True)
        for module in (self.generator, model.generator, objective):
            module.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        rate = torch.zeros((), device=model.prior.means.device)  # a number would be fixed in a recorded step
        self.optimizers = {
            "generator": torch.optim.Adam(self.generator.parameters(), rate, (recipe.momentum, 0.99), fused=True),
            "critic": torch.optim.Adam(objective.critic.parameters(), recipe.critic_rate, (0.0, 0.99), fused=True),
        }
        self.steps, self.team, self._random = 0, Team(rate.device), torch.Generator()
        self.join(self.team)
        # bfloat16 has float32's range, so it needs no loss scaling.
        self.mixed_precision = has_bfloat16(self.team.device)

    def join(self, team: Team) -> None:
        self.team, self._generate, self._criticise = team, team.shared(self.generator), team.shared(self.objective)
        # The other objectives draw close-ups on the CPU, or take a gradient's gradient.
        steady = team.device.type == "cuda" and team.size == 1 and self.recipe.objective == "panel"
        self._replay = Replay(self._learn) if steady else None

    def step(self, stack: Stack, progress: float) -> Terms:
        """Update the generator, then the critic. `progress` runs from 0 to 1. Return the loss terms."""
        self._random.manual_seed(self.steps * self.team.size + self.team.rank)
        learnt, count = self.steps + 1 - self.frozen_steps, len(stack.prompts) * self.team.size
        replay = self._replay if learnt > 0 else None
        with torch.cuda.stream(replay.aside) if replay else nullcontext():
            batch, text = stack.opened(self.team.device), self.model.read(stack.prompts)
            noise = self.noise(batch, text, self._random)
        decay = min(1, 2.05 - 2 * progress) if self.recipe.decay else 1
        rate = self.recipe.generator_rate * min(1, learnt / WARM_UP) * decay
        self.optimizers["generator"].param_groups[0]["lr"].fill_(rate)
        terms = replay(batch, text, noise) if replay else self._learn(batch, text, noise, frozen=learnt <= 0)
        if learnt > 0:
            self._average(max(self.recipe.averaging, 8 / (8 + self.model.samples / count)))
            self.model.samples += count
        self.steps += 1
        return dict(zip(terms, torch.stack(list(terms.values())), strict=True))

    def _learn(self, batch: Batch, text: Text, noise: Noise, frozen: bool = False) -> Terms:
        terms: Terms = {}
        self.objective.critic.requires_grad_(False)
        with torch.set_grad_enabled(not frozen), self._precision():
            generated = self._generate(batch.image, batch.hole, text, noise, batch.prefill)
            views = self.objective.view(batch, batch.shown(generated), self._random)
        if not frozen:
            with self._precision():
                terms = self.objective.generator_terms(batch, text, generated, views)
            self._descend("generator", self.generator, terms)
        self.objective.critic.requires_grad_(True)
        with self._precision():
            critic_terms = self._criticise(batch, text, views._replace(fake=views.fake.detach()))
        self._descend("critic", self.objective.critic, critic_terms)
        return {name: value.detach() for name, value in (terms | critic_terms).items()}

    def noise(self, batch: Batch, text: Text, random: torch.Generator) -> Noise:
        """A pasted subject gets its own layout; other prompts draw one; an empty prompt gets none."""
        prior = self.model.prior
        layouts = prior.sample(text.sentence, random) * batch.prompted[:, None]
        if prior.axes.any():
            layouts = torch.where(batch.pasted[:, None], prior.encode(batch.layout), layouts)
        return prior.noise(layouts, [side // self.model.config.fold for side in batch.hole.shape[2:]], random)

    def state(self) -> dict[str, Tensor]:
        state = {"steps": torch.tensor([self.steps, self.frozen_steps])}
        for name, module in self._modules().items():
            state |= module.state_dict(prefix=f"{name}.")
        for name, optimizer in self.optimizers.items():
            for index, moments in optimizer.state_dict()["state"].items():
                state |= {f"adam.{name}.{index}.{key}": value for key, value in moments.items()}
        return {name: value.detach().cpu().contiguous() for name, value in state.items()}

    def restore(self, state: dict[str, Tensor]) -> None:
        def below(prefix: str) -> dict[str, Tensor]:
            return {key.removeprefix(prefix): value for key, value in state.items() if key.startswith(prefix)}

        self.steps, self.frozen_steps = state["steps"].tolist()
        for name, module in self._modules().items():
            module.load_state_dict(below(f"{name}."))
        for name, optimizer in self.optimizers.items():
            saved = optimizer.state_dict()
            for index, parameter in enumerate(optimizer.param_groups[0]["params"]):
                if moments := below(f"adam.{name}.{index}."):
                    # Fused Adam walks raw memory, so each moment must be laid out as its parameter is.
                    saved["state"][index] = {
                        key: value if key == "step" else torch.empty_like(parameter).copy_(value)
                        for key, value in moments.items()
                    }
            optimizer.load_state_dict(saved)

    def _precision(self) -> torch.autocast:
        return torch.autocast(self.team.device.type, torch.bfloat16, enabled=self.mixed_precision)

    def _modules(self) -> dict[str, nn.Module]:
        return {"model": self.model, "generator": self.generator, "critic": self.objective.critic}

    def _descend(self, name: str, module: nn.Module, terms: Terms) -> None:
        optimizer = self.optimizers[name]
        optimizer.zero_grad()
        torch.autograd.backward(torch.stack(list(terms.values())).sum())
        size = nn.utils.clip_grad_norm_(module.parameters(), 2.0)
        # Fused Adam then skips the step by itself, as it does for GradScaler, and the CPU need not wait to be told.
        optimizer.found_inf = (~size.isfinite()).float()  # type: ignore[attr-defined]
        optimizer.param_groups[0]["capturable"] = size.is_cuda and torch.cuda.is_current_stream_capturing()
        optimizer.step()

    @torch.no_grad()
    def _average(self, weight: float) -> None:
        torch._foreach_lerp_([*self.model.generator.parameters()], [*self.generator.parameters()], weight)

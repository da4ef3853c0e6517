"""What to find, as people type it."""

import pytest

from daftgan_core import InputError
from daftgan_core.selection.things.kinds import NAMES
from daftgan_core.selection.things.words import read_words

# A star marks a kind whose main subjects stay.
MEANINGS = """
People = person
  the DOG.  = dog
cars and bicycles = car bicycle
bikes,buses; puppies & benches = bicycle bus dog bench
people cars bikes = person car bicycle
please remove the tourists from the photo = person
Can you get rid of all the people? = person
I want the cars removed = car
a crowd of people = person
flock of birds = bird
people and their dogs = person dog
people and their shadows = person
hot dog = hot_dog
teddy bears = teddy_bear
taxi cab = car
power lines = wire
no people = person
without people = person
no people, no cars = person car
a photo without people or cars = person car
no cars but keep the people = car
background people = person*
passers-by = person*
other people = person*
people far away = person*
people behind us = person*
people passing by = person*
people, in the background = person*
people and cars in the background = person* car*
people, dogs and bikes in the distance = person* dog* bicycle*
the people and the cars in the background = person* car*
background people and cars = person* car*
distant cars or people = person* car*
background people and the dog = person* dog
background people and all cars = person* car
all cars and people in the background = person* car
people in the background, cars = person* car
passers-by and cars = person* car
background people and power lines = person* wire
wires and people in the background = person* wire
people and background people = person
everyone except me = person*
all people but the main subject = person*
cars without people = car
cars, no people = car
cars but not people = car
cars, not the people = car
remove the cars, keep the people = car
remove the cars and leave the people alone = car
cars; don't remove people = car
dogs except for cats and people = dog
pets except cats = dog
dust = dust
dust and scratches = dust scratch
Dust & Scratches = dust scratch
dust scratches hairs = dust scratch
clean up the dust spots on the scan = dust
sensor dust = dust
specks, fibres and creases = dust scratch
cracks = scratch
damage = dust scratch
damage but not scratches = dust
hair dryer = hair_dryer
text = text
all the writing = text
the date stamp = date_stamp
date-stamp = date_stamp
timestamp = date_stamp
the date = date_stamp
subtitles = caption
captions and people in the background = caption person*
"""
REFUSALS = """
peple = nearest: people
the red car = "red" is not
two people = "two" is not
the man on the left = "left" is not
people in the foreground = "foreground" is not
bus stop = "stop" is not
the man's bag = "s" is not
cable car = "cable car" cannot be found
cable cars = "cable cars" cannot be found
dog walker = "dog walker" cannot be found
tourist bus = "tourist bus" cannot be found
orange car = "orange car" cannot be found
baby elephant = "baby elephant" cannot be found
jet ski = "jet ski" cannot be found
dog hair = "dog hair" cannot be found
people in cars = says where
people with dogs = says where
people behind the man = says where
text on the bus = says where
scratches on the car = says where
everyone except the woman = cannot be told from
people but not their bags = cannot be told from
cars except taxis = cannot be told from
people except those in the background = background itself
people and the background = background itself
keep the people = say what
don't remove people = say what
keep the people and remove the cars = say first
everything except people = "everything" is not
the = say what
"""


def rows(table):
    return [line.split(" = ") for line in table.strip("\n").splitlines()]


def kinds(names):
    return {kind for name in names for kind in NAMES.get(name, [name])}


@pytest.mark.parametrize(("words", "meaning"), rows(MEANINGS))
def test_words_get_their_ordinary_meaning(words, meaning):
    names = [name.replace("_", " ") for name in meaning.split()]
    wanted = read_words(words)
    assert wanted.kinds == kinds(name.rstrip("*") for name in names)
    assert wanted.in_background == kinds(name[:-1] for name in names if name.endswith("*"))
    wanted.refuse_if_ambiguous(["person", "person"])


@pytest.mark.parametrize(("words", "cause"), rows(REFUSALS))
def test_other_words_are_refused_with_the_cause(words, cause):
    with pytest.raises(InputError, match=cause):
        read_words(words)


@pytest.mark.parametrize(
    "words", ["the man", "Woman", "that person", "the tourist", "the kids", "cyclists", "the guy in the background"]
)
def test_words_for_some_people_are_refused_if_several_are_found(words):
    wanted = read_words(words)
    wanted.refuse_if_ambiguous(["person", "car"])
    with pytest.raises(InputError, match="2 people were found"):
        wanted.refuse_if_ambiguous(["person", "person"])

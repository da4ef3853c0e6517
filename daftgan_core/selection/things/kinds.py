"""The kinds of thing that can be found, and what people call them."""

PERSON = "person"
WIRE = "wire"

_COCO = """
    - person bicycle car motorcycle airplane bus train truck boat traffic_light fire_hydrant - stop_sign parking_meter
    bench bird cat dog horse sheep cow elephant bear zebra giraffe - backpack umbrella - - handbag tie suitcase frisbee
    skis snowboard ball kite baseball_bat baseball_glove skateboard surfboard tennis_racket bottle - wine_glass cup fork
    knife spoon bowl banana apple sandwich orange broccoli carrot hot_dog pizza doughnut cake chair couch potted_plant
    bed - table - - toilet - television laptop computer_mouse remote_control keyboard phone microwave oven toaster sink
    refrigerator - book clock vase scissors teddy_bear hair_dryer toothbrush
"""
LABELS = tuple(name.strip("-").replace("_", " ") for name in _COCO.split())
"""By the detector's numbers, which are COCO's. Some are unused."""

_SYNONYMS = {
    "person": "people, human, tourist, pedestrian, crowd, everyone, everybody, someone, visitor, walker, hiker, "
    "cyclist, swimmer, spectator, folk",
    "wire": "cable, power line, powerline, power cable, telephone line, phone line, overhead line, telephone wire",
    "bicycle": "bike, cycle, pushbike",
    "car truck": "car, automobile, auto, taxi, cab, suv, van, minivan, pickup",  # the detector calls many cars trucks
    "truck": "lorry, lorries",
    "motorcycle": "motorbike, scooter, moped",
    "airplane": "aeroplane, plane, aircraft, jet",
    "bus": "busses, coach",
    "train": "tram",
    "boat": "ship, yacht, sailboat, canoe, kayak",
    "car truck bus motorcycle bicycle": "vehicle, traffic",
    "traffic_light": "traffic signal, stoplight",
    "fire_hydrant": "hydrant",
    "bird": "pigeon, gull, seagull, duck, swan, goose, geese, crow",
    "cat": "kitten",
    "dog": "puppy",
    "cat dog": "pet",
    "horse": "pony",
    "sheep": "lamb",
    "cow": "cattle, bull, calf, calves",
    "bird cat dog horse sheep cow elephant bear zebra giraffe": "animal",
    "backpack": "rucksack",
    "handbag": "purse",
    "backpack handbag suitcase": "bag, luggage, baggage",
    "umbrella": "parasol",
    "skis": "ski",
    "ball": "sports ball, football",
    "tennis_racket": "racket, racquet",
    "cup": "mug",
    "knife": "knives",
    "doughnut": "donut",
    "chair": "seat",
    "couch": "sofa",
    "potted_plant": "pot plant, houseplant",
    "table": "dining table",
    "television": "tv, monitor",
    "laptop": "computer",
    "remote_control": "remote",
    "phone": "cell phone, cellphone, mobile phone, smartphone",
    "refrigerator": "fridge",
    "teddy_bear": "teddy",
    "hair_dryer": "hair drier, hairdryer",
}
SOME_PEOPLE = "man men woman women child children kid boy girl baby guy lady".split()
"""The detector does not tell these apart."""
PASSERS_BY = "passer by, passers by, passerby, passersby, bystander, stranger, photobomber, onlooker".split(", ")
"""People in the background."""

NAMES: dict[str, frozenset[str]] = {
    **{label: frozenset([label]) for label in (*LABELS, WIRE) if label},
    **dict.fromkeys((*SOME_PEOPLE, *PASSERS_BY), frozenset([PERSON])),
    **{
        name: frozenset(kind.replace("_", " ") for kind in kinds.split())
        for kinds, names in _SYNONYMS.items()
        for name in names.split(", ")
    },
}

CARRIED = frozenset(
    "backpack, handbag, suitcase, umbrella, tie, phone, bottle, cup, book, teddy bear, frisbee, skis, snowboard, "
    "baseball bat, baseball glove, skateboard, surfboard, tennis racket".split(", ")
)
RIDDEN = frozenset(["bicycle", "motorcycle"])
PUSHED = frozenset(["chair", "suitcase", "bicycle", "motorcycle"])
"""The detector knows no pushchair or trolley, and half believes it to be one of these."""
ENCLOSING = frozenset(["car", "truck", "bus", "train", "airplane"])
"""Vehicles that people sit inside."""
ANIMALS = NAMES["animal"]
LIVING = ANIMALS | {PERSON}

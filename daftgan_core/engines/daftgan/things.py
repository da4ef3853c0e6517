"""Everyday things that people ask for. Knowing them as nouns tells "a flower pot" from "a flower, pretty"."""

THINGS = frozenset(
    "accessory adult aeroplane aircraft airplane alien alligator ambulance angel animal ant ape apple arm "
    "armchair arrow baby backpack bag balcony ball balloon banana barn barrel basket bat bath bear beard bed bee "
    "beer beetle bell bench berry bicycle bike blanket boat book boot bottle bowl box boy bracelet branch bread "
    "bride bridge bucket bug building bull bunny bus bush butterfly cabin cactus cage cake camel camera candle "
    "cap car carpet castle cat chair cherry child children church city clock coat coffee coin computer cottage "
    "couch cow crab crocodile crowd cup curtain dad deer desk dinosaur dog doll dolphin donkey door dragon "
    "dragonfly dress drone egg elephant feeder fence fire fish flag food fountain fox frame frog fruit "
    "furniture gate ghost giraffe girl glass glasses goat guitar guy hair hamster hand handbag hat heart hedge "
    "helicopter helmet hill horse house human insect jacket jeans kangaroo kid kite kitten lady ladybug lamb lamp "
    "laptop lemon letter lighthouse lion lizard logo lorry man men mirror mom monkey monster moon motorbike "
    "motorcycle mountain mouse moustache mum mushroom necklace nest nose panda people person phone piano pig "
    "pillow pizza plane plate pole pony pot pumpkin puppy rabbit rainbow rat ring robot rocket roof rug scarf "
    "shark sheep ship shirt shoe sign skateboard skirt snail snake sofa spider squirrel star statue strawberry "
    "suit sun sunglasses sunset sweater table tattoo taxi teapot tent text tie tiger tomato tower toy tractor "
    "train trousers truck turtle ufo umbrella unicorn van vase vehicle watch waterfall whale wheel window wolf "
    "woman women yacht zebra ".split()
)

SYNONYMS = {
    "bloom": "flower",
    "blossom": "flower",
    "boulder": "rock",
    "bricks": "wall",
    "ocean": "sea",
    "pavement": "road",
    "pond": "lake",
    "river": "water",
    "seagull": "gull",
    "songbird": "bird",
    "tarmac": "road",
    "turf": "grass",
    "wave": "sea",
    "woods": "forest",
}

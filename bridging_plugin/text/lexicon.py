"""Classes of English words, which stand in for a tagger. All are in lower case."""


def listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Pronouns

HE = listed("he him his himself")
SHE = listed("she her hers herself")
IT = listed("it its itself")
THEY = listed("they them their theirs themselves themself")
THIRD_PERSON = HE | SHE | IT | THEY
GENDERS = {word: words for words in (HE, SHE, IT, THEY) for word in words}
FIRST_PERSON = listed("i me my mine myself")
SECOND_PERSON = listed("you your yours yourself")
SUBJECTS = listed("i you he she it we they")
POSSESSIVES = listed("my your his her its our their")
OWNERS = listed("his hers its their theirs")  # *Her* may be an object too.
DEMONSTRATIVES = listed("this that these those")
PRONOUNS = (THIRD_PERSON | FIRST_PERSON | SECOND_PERSON | DEMONSTRATIVES) | listed(
    "yourselves we us our ours ourselves 's ’s 'em ’em ya here there who whom whose which what"
)
INDEFINITES = listed(
    """someone somebody something somewhere anyone anybody anything anywhere everyone everybody
    everything everywhere nobody nothing nowhere"""
)

# Determiners and quantities

ARTICLES = listed("a an the")
PREDETERMINERS = listed("all both half such")
DETERMINERS = ARTICLES | POSSESSIVES | DEMONSTRATIVES | listed("another any each every no some")
NUMBERS = listed(
    """one two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty
    sixty hundred thousand million billion"""
)
QUANTIFIERS = NUMBERS | listed(
    "all another any both each either few half many more most much neither none others several some"
)
NEGATIVES = listed("no not none neither few hardly zero")
# A phrase that opens with one of these picks out something else each time that it is said.
UNSPECIFIC = QUANTIFIERS | listed("a an any every other such lots plenty more less certain various")
# Nouns that say little without the "of" that follows them.
MEASURES = QUANTIFIERS | listed(
    """amount bit bottle box bunch couple cup dozen dozens glass group hundreds kind kinds lot lots
    majority millions number pair part percent piece plenty rest series set sort thousands type
    types variety %"""
)
PORTIONS = QUANTIFIERS | listed("rest majority remainder first second third last")
# After these, *a* and *some* cannot become *the*.
INDEFINITE_AMOUNTS = listed("lot few little number couple bit of")

# Other function words

POSSESSIVE_MARKERS = listed("'s ’s ' ’")
# Words after which the rest of a noun phrase only modifies its head: prepositions, relative
# pronouns and opening punctuation.
POSTMODIFIER_OPENERS = listed(
    """about above across after against along among around as at before behind below between
    beyond by during for from in including inside into like near of on onto outside over per since
    than through throughout to toward towards under until upon versus via with within without
    that when where which who whom whose why , ( : ; – —"""
)
CONJUNCTIONS = listed("and or but nor & /")
AUXILIARIES = listed(
    """am is are was were be been being has have had do does did will would can could should may
    might must shall 're ’re 've ’ve 'll ’ll 'd ’d 'm ’m n't n’t not ca wo"""
)
ADVERBS = listed(
    """about actually almost already also always approximately around even ever especially just
    least maybe nearly never now often only over perhaps pretty probably quite rather really
    roughly so still then too under up very well uh um like more most less much"""
)
# Words that follow a noun to modify it, and seldom come between two words of a compound.
TRAILERS = listed(
    """ahead alone apart aside available away back able capable due earlier else enough here
    how if except itself himself herself themselves later necessary not off out overall possible
    prior ready responsible similar so such there today together tomorrow up down what whether while
    willing yesterday because amongst beneath beside despite unlike v. vs. vs et [ -- … ... ?"""
)
CLAUSE_OPENERS = SUBJECTS | AUXILIARIES | listed("to that")
BEFORE_VERBS = CLAUSE_OPENERS | ADVERBS | listed("'s ’s and but gon na all there")
OBJECT_OPENERS = ARTICLES | POSSESSIVES | listed("me him it us them this these")

# Nouns, verbs and adjectives

VAGUE = PRONOUNS | INDEFINITES | QUANTIFIERS | listed("ones other thing things stuff")
# What a manual calls its subject, and nobody would search for.
STAND_INS = listed("appliance device equipment item model product unit")
BARE_PLACES = listed("home work school bed town")  # "She went home."
IRREGULAR_PARTICIPLES = listed(
    """born bought brought built chosen done drawn driven found given grown held kept known left
    lost made meant paid put seen sent shown sold spent spoken taken taught thrown told worn
    written"""
)
IRREGULAR_PLURALS = listed(
    "cattle children criteria data feet folk geese media men mice people police teeth women"
)
ADJECTIVES = listed(
    """bad beautiful big black blue bright clean clear cold dark deep different dry early easy fast
    few first free fresh full good great green hard heavy high hot huge large last late left little
    local long low main many more most much natural new next nice old one open other poor private
    public real red rich right same second short simple small soft strong third true two warm white
    whole wide yellow young best better least less"""
)
OTHER = listed("other others another else")
FURTHER = listed("additional further extra second third")
COMPARING = listed("same similar different such better worse more less fewer")

# Time

MONTHS = listed(
    "january february march april may june july august september october november december"
)
WEEKDAYS = listed("monday tuesday wednesday thursday friday saturday sunday")
TIMES = listed(
    """afternoon afternoons autumn centuries century day days decade decades evening evenings fall
    hour hours minute minutes moment moments month months morning mornings night nights season
    seconds spring summer time today tomorrow tonight week weekend weeks winter year years
    yesterday"""
)
CLOCK = listed("am pm a.m. p.m.")
THE_PRESENT = listed("today now tonight")
FROM_NOW = THE_PRESENT | listed("last this ago tomorrow yesterday past coming recent")
AFTER = listed("next following later subsequent after afterwards")
BEFORE = listed("previous preceding earlier prior before")

# Names

# Common nouns that end a name, and are its head: "Hudson Bay", but "Ana" in "Ana Hudson".
ENDS_OF_NAMES = listed(
    """academy act age agency airport america area army association avenue award bank bay beach
    board bridge building canal castle cathedral center centre channel church city club college
    commission committee company conference congress convention corporation council county court
    creek cup day department district empire europe asia africa festival force foundation fund
    gallery garden government group hall harbor harbour highway hill hospital hotel house institute
    island kingdom lake language league library market ministry mountain museum network ocean office
    palace park party point prize program project province republic revolution river road school
    sea service society square state station street system team temple theater theatre theory tower
    union mosque airlines magazine site bureau president professor minister expressway turnpike
    university valley village war world"""
)
# Words that begin a name without being its head.
OPENINGS_OF_NAMES = listed(
    """new north south east west northern southern eastern western central great united saint st.
    upper lower old mount mt. grand american british roman mr. mrs. ms. dr. mr mrs ms dr doctor
    professor prof. president king queen prince princess pope bishop mayor senator governor
    minister prime secretary general captain justice judge sir lord lady sheikh emperor"""
)

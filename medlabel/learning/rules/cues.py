"""The patterns that say what a mention means, over the signs of `clauses.py`.

One that is searched in the signs before a mention ends at the mention; one that is matched against those after it
starts there. Only listed words may stand between a cue and its mention, so a cue seldom reaches what it does not mean.
"""

import re


def _any(words: str) -> str:
    """Match one of the words and its space, whether it is labelled P or N or not. `*` stands for any ending."""
    return "(?:" + "|".join(word.replace("*", "[a-z]*") for word in words.split()) + ")(?:/[PN])? "


def _before(pattern: str) -> re.Pattern[str]:
    return re.compile(f" (?:{pattern})$")


_NG = "(?:NG|NOMORE) "
_P, _N = r"\S+/P ", r"\S+/N "
_OWN = _any("my the his her their our your a an some all of this that these those most both with from in on 's")
_KIND_OF = _any("chronic severe general* social clinical constant daily usual major overall underlying TIME much")
_ITEM = "EFFECT (?:, |and |& |/ |or |, and )"
# From a verb to its object, over a list: "helped [with my anxiety and] insomnia".
_TO_OBJECT = f"(?:me |out |{_OWN}|{_KIND_OF}|{_N}|{_ITEM}|(?:symptoms?|feelings?|levels?) )*"
_BE = _any(
    "is are was were has have had been be being got gotten get gets getting became become becoming seem* to feel* felt"
    " 's also just even all much way far so a bit lot little TIME almost pretty actually only finally slowly gradually"
    " steadily level* symptom* basically practically virtually mostly nearly did does do started"
)
_WHERE = "in (?:my |the )?[a-z]+ |(?:on|with|since) DRUG "
# From a subject to what is said of it: "anxiety [and insomnia have been much] better".
_TO_VERB = f"(?:(?:, |, and |and |& |/ )(?:my |the )?EFFECT )*(?:{_WHERE})?(?:{_BE})*"

_HELPS = _any(
    "help* reliev* relief eas(?:e|es|ed|ing) alleviat* cur(?:e|es|ed|ing) remov* sooth*"
    " calm(?:s|ed|ing) control* manag(?:e|es|ed|ing)"
    " improv* reduc* lessen* decreas* lower(?:s|ed|ing) eliminat* lift(?:s|ed|ing)? suppress* prevent* fix(?:es|ed)?"
    " clear(?:s|ed|ing)?(?:[_ ]up)? resolv* stabili[sz]* rid took.away takes?.away taken.away took.care takes?.care"
    " stop(?:s|ped)(?=(?:/[PN])?.(?:my|the|his|her).) took.the.edge.off takes.the.edge.off"
)
_WORKS = _any("work(?:s|ed|ing)?(?:_[a-z]+)? effective* benefit*")
_CHANGE = _any("effects? differences? changes? impact results? dent")
_WORSE = _any("worse worsen* aggravat* exacerbat* intensifie[sd] magnifie[sd] heighten* amplifie[sd] deteriorat*")
_MORE = _any("increas* more deeper doubled skyrocketed")
_EASED = _any(
    "gone less fewer lessen* decreas* reduc* diminish* subsid* abated stopped ceased lifted faded lower down away"
    " controll* at.bay in.check under.control went.away disappear* vanish* better improv* non-?existent"
    " calmed went.down eased"
)
_ANY_MORE = _any(
    "any much real more a an of lot noticeable big "
    "make* made seem* to be been do doing even quite that at all start* getting"
)
_NOTICE = _any("see* saw feel* felt notic* have had has get* got experienc*")
_OF_THE_DRUG = "(?:think |say )?(?:that )?(?:it|this|anything|DRUG|the|drug|meds?|'s|is) "
_DENIED_VERB = f"(?:NG|NOMORE|NOTHING|CANT|stopped|quit) (?:{_ANY_MORE}|{_NOTICE}|me |really |{_OF_THE_DRUG})*"

# Denials
_UNDERGO = _any(
    "have has had having experienc* notic* feel* felt get gets got gotten getting suffer* develop* seen found find been"
    " be being become cause* causing make* made making give* gave given giving leave* left wake woke up seem* to"
    " appear* me it i him her you my any a an the of from with much more real really ever even yet as so too that"
    " such lot one single other usual dreaded those these typical common major sense signs? trace"
    " problems? issues? trouble side effects? feel.like felt.like - bad terrible"
    " horrible awful nasty noticeable permanent longer all TIME"
)
_GAP = f"(?:{_UNDERGO})*"
# A bare comma ends a denial, as in "no nausea, dry mouth, insomnia", unless "or" closes the list.
DENIED = _before(f"{_NG}{_GAP}(?:(?:(?:EFFECT|[a-z]+) (?:, |/ )?){{1,6}}(?:or|nor) {_GAP}|EFFECT / )?")
DENIED_LIST = _before(f"{_NG}{_GAP}(?:EFFECT , )+")
LIST_CLOSES = re.compile("(?:, EFFECT )*(?:, )?(?:or|nor|NG) EFFECT ")
AVOIDED = _before(f"(?:instead_of|zero|avoid[a-z]*) {_GAP}")
DISOWNED = _before(f"(?:NG|CANT) (?:say|saying|call|think) (?:that )?(?:it|this|i|DRUG) (?:is |was |'s |am )?{_GAP}")
DENIED_AFTER = re.compile(
    f"(?:{_BE})*NG (?:been |a |an |much |of |really )*(?:problem|issue|concern|affected|happen|occur)"
    r"|(?:: |- |\? )NG (?:[,.!]|$)|(?:- )?free "
)
UNTIL_NOW = re.compile(r"(?:in my life |, )?(?:before|prior|until|till|like this|as (?:i|bad)) ")
DENIED_TWICE = _before(rf"CANT (?:\S+ ){{1,4}}NG {_GAP}")
FEARED = _before(
    _any("afraid scared worried worry worrying fear* concerned warned risk chance hope hoping")
    + "(?:about |of |(?:that )?(?:it|i|this|DRUG) (?:would|might|will|could|NG) )"
    + f"(?:NG |possible |{_UNDERGO})*"
    + f"|(?:read|heard|says|said|told) (?:\\S+ ){{0,4}}(?:can|could|may|might) (?:cause|give|lead) {_TO_OBJECT}(?:to )?"
    + f"|\\^ (?:does|can|could|will|would) (?:DRUG|it|this) (?:cause|give|make) (?:{_UNDERGO}|{_ITEM})*"
)
LACKING = _before(f"(?:NG|NOMORE|CANT|zero) (?:{_UNDERGO}|able |fall |stay |reach |achieve )*")

# What became of a symptom
HELPED = _before(
    f"(?:{_HELPS}|(?<!NG ){_P}(?:\\S+ )?(?:for|with|on|against) |{_WORKS}(?:for|with|on) )(?:to |at )?{_TO_OBJECT}"
)
TREATED = _before(f"(?:help[a-z]*|relie[fv][a-z]*|cure[sd]?|alleviat[a-z]*|rid)(?:/P)? {_TO_OBJECT}(?<! me )")
NOT_HELPED = _before(
    f"(?:{_DENIED_VERB}(?:{_HELPS}|{_WORKS}|{_CHANGE}|{_P}(?=for |on )|touch[a-z]* )(?:much |a bit )?"
    f"|(?:NG (?:\\S+ ){{0,3}}(?:anything|much|thing) |(?:did|does|done|do|doing) NOTHING |(?:useless|ineffective)/N ))"
    f"(?:for |to |help/P |about |either |at all )*{_TO_OBJECT}"
)
EASED = re.compile(f"{_TO_VERB}(?:{_P}|{_EASED}|NOMORE |NG (?:as |so |too |that )?{_N}(?!as ))")
NOT_THIS_ONE = _before(
    f"{_HELPS}{_TO_OBJECT}EFFECT (?:[^ E]+ ){{0,3}}?(?:,|but|though|and) NG (?:so |much |for )*{_TO_OBJECT}"
)
NOT_MADE = _before(f"{_NG}(?:really |seem to )?ma[dk][a-z]* {_TO_OBJECT}")
MADE_SO = re.compile(f"(?:any |go |get |feel |much )*(?:{_P}|{_EASED}|{_WORSE})")
# In "helped my anxiety, nausea was bad", the two are no list.
LISTED_AFTER_ONE = _before("EFFECT (?:, |and |, and )(?:my |the )?")
HAS_A_VERB = re.compile("(?:is|are|was|were|has|got|started|came) ")
NEXT_ONE = re.compile("(?:, |and |, and )(?:my |the )?EFFECT ")
LESSENED = _before(f"(?:less|fewer) (?:of |frequent |intense )?{_TO_OBJECT}")
UNCHANGED = re.compile(
    f"{_TO_VERB}(?:NG (?:{_BE}|any |go |going )*(?:{_P}|{_EASED}|{_WORSE}|chang)"
    "|still |the same |about the same |unchanged |persist|remain|continue|stayed )"
)
STILL = _before(f"(?:still|continued? to|continues to) (?:am |'m |{_UNDERGO}|{_OWN}|{_ITEM})*")
WORSENED = _before(f"(?<!the )(?:{_WORSE}|{_MORE}){_TO_OBJECT}")
WORSENED_AFTER = re.compile(
    f"{_TO_VERB}(?:{_WORSE}|(?!more ){_MORE}|returned |(?:came|come|comes|coming|is) back |went up |through the roof )"
    f"|(?!(?:was|were|had) ){_TO_VERB}{_N}(?!EFFECT)"
)
WORSENED_INSIDE = re.compile(f"^{_MORE}|(?:^| ){_WORSE}")
NOT_WORSENED = _before(f"{_NG}(?:{_ANY_MORE})*(?:{_WORSE}|{_MORE}){_TO_OBJECT}")
CAUSED = _before(
    f"(?:caus(?:e|es|ed|ing)|g[ai]ves? me|giving me|given me|ma[dk]es? me|making me) (?:{_UNDERGO}|{_ITEM})*"
)
CAME_ON = _before(f"(?:had|got|developed|experienced|started (?:having|getting)) (?:an? |NUMBER |{_N}|{_ITEM})*")
ON_THE_DRUG = re.compile(
    "(?:(?:, |and )EFFECT )*(?:while |when )?(?:on|after|since|from) (?:i )?(?:(?:start|tak|took)[a-z]* )?DRUG "
)

# Why a drug is taken
_TAKEN = _any("take takes took taken taking prescribed use used uses using given started put on am 'm was DRUG tried")
_WHAT = _any(
    "it this that DRUG me him her medication medicine med meds drug NUMBER TIME mg a for mainly mostly primarily"
)
INDICATED = _before(
    f"(?:{_TAKEN}(?:{_WHAT})*(?:for|to (?:treat|combat|prevent|control|manage|help|help/P)) "
    f"|treat(?:ed|ment|ing)? (?:for |of )?){_TO_OBJECT}"
)
_I_TAKE = "(?:i|was|am|'m|been) (?:take|taking|took|started|prescribed|on|use|using) "
TAKEN_BECAUSE = _before(f"{_I_TAKE}(?:{_WHAT})*(?:because of|due to) {_TO_OBJECT}")
FOR_IT, I_TAKE = _before(f"\\^ for {_TO_OBJECT}"), re.compile(f"(?:, )?(?:i )?{_I_TAKE}")
WELCOME = re.compile(
    r"(?:(?!EFFECT)\S+ ){0,5}?(?:"
    r"(?:which|that|that's|thats|this|it's) (?:is |was |'s |has been |i )?(?:actually |a )*"
    r"(?:(?:good|great|nice|wonderful|awesome|fantastic|amazing|love|loved|blessing)/P |needed |wanted |welcome)"
    r"|an? (?:nice/P |big |added |real |definite |unexpected )*(?:plus|bonus|perk)(?:/P)? |yay )"
    r"|(?:is|was|has been) (?:actually |a )*(?:(?:great|nice|wonderful|awesome)/P |welcome(?:/P)? )"
)
# These may stand after a "but".
_AND_THEN = r"(?:(?:on|from|with) DRUG |NUMBER \w+ |TIME |too |[,(-] |and |but |though )*"
WELCOME_LATER = re.compile(
    f"{_AND_THEN}(?:(?:which|that|that's|thats) (?:is |was |'s )?)?an? "
    f"{_any('good welcome pleasant nice positive great')}(?:thing|side effect|effect|surprise) (?!is |was |it |i |: )"
)
# After a headache these mean that it is bearable. They are a welcome only of what people wish for.
CONTENT = re.compile(
    f"{_AND_THEN}(?:which )?(?:i |i'm |am |'m |was )*"
    f"(?:(?:NG|CANT) complain|"
    f"{_any('happy pleased glad thrilled delighted')}(?:about|with) (?:it |that |this |[.!] |$))"
)
WISHED_FOR = re.compile(
    r"weight ?loss|\blos(?:t|e|ing|s of) .*(?:weight|pounds|lbs|kg|appetite)|(?:more|increased) energy"
)
WELCOME_INSIDE = re.compile(r"(?:improved|better) \w+(?: \w+)?|\w+ better")
WELCOME_BEFORE = _before(
    "(?:(?:good|great|nice|positive|pleasant|welcome|beneficial|best)(?:/P)? side (?:- )?effects? "
    "|(?:bonus|plus side|upside|perk) |(?<!NG )(?:happy|glad|pleased|love|loved|enjoy|enjoying)/P )"
    "(?:is |was |that |of |: |, |- |i |'ve |i've |have |the |my |about |with |to |DRUG )*"
)

# What a post says of the drug as a whole
OUTCOME = re.compile(
    _any(
        "help(?:s|ed|ful|ing)? work(?:s|ed|ing)?(?:_[a-z]+)? effective improv* relie[fv]* better benefi* miracle"
        " god_?send life.?sav* life.changing saved_my_life wonder_drug game_?changer back_to_normal like_myself_again"
        " my_old_self under_control calmer happier stable stabili[sz]ed remission blessing"
    )
)
OTHER_SENSE = _before(
    r"(?:i|i'm|am|he|she|we|who|dad|mom) (?:still |NG |CANT )?work\S* |(?:the|had) (?:worse/N|better/P) "
)
NEGATED = _before(_DENIED_VERB)
WISHED = _before(
    r"(?:hop[a-z]*(?:/P)?|wish[a-z]*|if|whether|unless|might|may|would|should|will|need[a-z]*|want[a-z]*) (?:\S+ ){0,5}"
    "|(?:please|to|at|for|from|get|seek) "
)
FELT = _before(
    f"(?:feel[a-z]*|felt|doing|mood|life|sleep|sleeping|(?:am|i'm|be|me) more|made me|makes me) (?:{_BE}|more |NG )*"
)
JUDGED = _before(
    "(?:DRUG|drug|medication|medicine|med|pill|stuff|(?<=[\\^,] )(?:it|this)|(?:and|but) it) "
    f"(?:is |was |'s |has been )(?:{_BE}|an |the |by |NG )*|\\^ TIME (?:, )?so "
)
PRAISE = re.compile(
    r"love[sd]?/P (?:it|this|DRUG|my DRUG) |changed (?:my|his|her) life |happier/P "
    r"|(?:pleased|satisfied|delighted|thrilled|happy)/P with (?!(?:the |my )?EFFECT)"
    r"|(?:good|great|excellent|amazing)/P (?:drug|med|results|job)"
)
PRAISE_ENDS = _before(
    "(?:made|makes|noticed?) (?:a |all the |such a )(?:big |world of )?difference |feel(?:ing)? (?:normal|well) "
)
FAILED = re.compile(_any("useless worthless ineffective unhelpful pointless stopped_working quit_working pooped_out"))
WORSE = re.compile(f"{_WORSE}|relapsed?/N ")
EXPECTED = re.compile(f"{_CHANGE}|work |help ")
DID_NOTHING = _before("(?:did|does|done|doing) NOTHING |NG (?:do|doing|done|did) (?:anything|much|a thing) ")

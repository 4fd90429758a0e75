"""The labels of edges, and their ids."""

# The config's relations take the ids after these.
SELF, SUBWORD, OTHER = RESERVED = range(3)

_UNIVERSAL = """
acl advcl advmod amod appos aux case cc ccomp clf compound conj cop csubj dep det discourse dislocated expl fixed flat
goeswith iobj list mark nmod nsubj nummod obj obl orphan parataxis punct reparandum vocative xcomp
"""
_ENGLISH = """
acomp agent attr auxpass csubjpass dative dobj intj meta neg npadvmod nsubjpass oprd pcomp pobj poss preconj predet
prep prt quantmod relcl
"""
_GERMAN = """
ac adc ag ams app avc cd cj cm cp cvc da dm ep ju mnr mo ng nk nmc oa oc og op par pd pg ph pm pnc rc re rs sb sbp svp
uc vo
"""
COMMON_RELATIONS = tuple((_UNIVERSAL + _ENGLISH + _GERMAN).split())

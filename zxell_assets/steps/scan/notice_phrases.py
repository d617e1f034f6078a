"""What error, consent and paywall pages say."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import re2
from numpy.typing import NDArray

from zxell_assets.kernels.columns import utf8_of


def _compiled(*patterns: str) -> Any:
    """Arrow has RE2 too, but would build the automaton again for each batch, which takes longer than searching it."""
    options = re2.Options()
    options.case_sensitive, options.never_capture, options.max_mem = False, True, 2**26
    return re2.compile("|".join(line for lines in patterns for line in lines.strip().splitlines()).encode(), options)


_PHRASES = """
page not found|(error|http) [45]0[0-9]|[45]0[0-9] (error|not found|forbidden)|access denied|bad gateway|gateway time
internal server error|service (temporarily )?unavailable|too many requests
(page|article|content) you.{0,24}(looking for|request)|(could not|cannot|can.t) be (found|displayed|loaded)
try again later|something went wrong|not have permission to access|requested (url|page|resource)
your (browser|request|ip address|subscription|ad.?blocker|cookie|privacy choices|consent|session)
(enable|turn on) (javascript|cookies)|javascript is (disabled|required)|you are (not a robot|a? ?human)
(ray|request|reference) id|unusual traffic|(we|site|website) uses? cookies|(accept|reject) all
(cookie|privacy) (settings|preferences|policy)|we and our partners|personali[sz]ed? (ads|content)
(subscribe|sign in|log in|register) (now|today|to|for)|to continue reading|already a (subscriber|member)
(subscribers|members) only|free articles|unlimited (digital )?access|cancel any ?time
not available in your (country|region)|(back|return|go) to (the |our )?home ?page|down for maintenance
seite (wurde |konnte )?(leider )?nicht (gefunden|verfügbar)|fehler [45]0[0-9]|zugriff verweigert|zur startseite
ein fehler (ist )?aufgetreten|(angeforderte|gesuchte|gewünschte) seite|versuchen sie es (bitte )?später
ihre[mnr]? (browser|einwilligung|zustimmung|anfrage|ad.?blocker)|aktivieren sie|(verwende[nt]|nutz(en|t)) cookies
alle (akzeptieren|ablehnen)|(cookie|datenschutz).?(einstellungen|erklärung|richtlinie)|wir und unsere partner
personalisierte|jetzt (abonnieren|weiterlesen|testen|anmelden)|(bereits|schon) (abonnent|ein abo|registriert)
nur für abonnenten|weiterzulesen|(jederzeit|monatlich) kündbar|melden sie sich|kein roboter
page (introuvable|non trouvée)|erreur [45]0[0-9]|accès refusé|une erreur (est survenue|s.est produite)
page (que vous|demandée)|réessayer (plus tard|ultérieurement)|retour à l.accueil
votre (navigateur|consentement|abonnement|bloqueur|requête)|active[rz] (javascript|les cookies)
utilis(ons|e) des cookies|tout (accepter|refuser)|politique de (confidentialité|cookies)|nos partenaires
réservée? aux abonnés|abonnez-vous|déjà abonné|pour (lire la suite|continuer)|connectez-vous|sans engagement
pas un robot
página no encontrada|utiliza(mos)? cookies|suscríbete|para seguir leyendo|pagina non trovata|utilizz(iamo|a) i cookie
abbonati
ページ[がは](見つかり|存在し)|お探しの(ページ|記事)|アクセス(が拒否|が集中|できません|権限)|エラーが発生しました
しばらく(して|時間|経って)|トップページ[へに]|(cookie|クッキー)(を使用|を利用|の使用|の利用|設定)
同意(する|いただ|したもの)|プライバシーポリシー|javascriptを有効|お使いのブラウザ|会員限定|有料会員|会員登録
続きを(お読み|読む)|ログインして|削除された(か|可能性)|メンテナンス中
"""
_PHRASE = _compiled(_PHRASES)
# How a site speaks to its visitor. News uses these words too, so they count only beside others.
_ADDRESS = """
\\bplease\\b|this (web)?site|this (page|content|process)|site connection
redirected|robot|captcha|are a human|you will be
\\bbitte\\b|diese[rs]? (inhalt|seite|website)|in ihre[mr]|verbindung wird|nicht verfügbar|weitergeleitet
veuillez|merci de|ce (site|contenu)|cette page|votre (connexion|pays|région)|pas disponible|redirigé
ください|ご覧いただけません|ご利用いただけません|ロボットでは|確認しています|このページ|当サイト
"""
ANY_PHRASE = _compiled(_PHRASES, _ADDRESS)
# Too weak to tell a notice by, but enough to tell a repeated notice from a repeated story.
_HINTS = (
    r"cookie|javascript|browser|captcha|paywall|subscri|\babos?\b|abonn|werbefrei|fehler|sorry|désolé|会員|ログイン"
)
# These also end everyday words: terror, observer, troops.
_HINTS += r"|\b(log ?in|sign in|server|serveur|error|erreur|oops|leider)|エラー|障害|申し訳"
NOTICE_WORD = _compiled(_PHRASES, _ADDRESS, _HINTS)
# A notice stands in place of the article, or before or after it.
_END_BYTES = 200


def weigh(words: Iterable[bytes]) -> int:
    """How many different ones there are. Each telling phrase counts double."""
    return sum(1 + bool(_PHRASE.fullmatch(word)) for word in {word.lower() for word in words})


def has_notice_words(texts: pa.Array) -> NDArray[np.bool_]:
    whole = texts.cast(pa.large_binary())
    is_long = pc.greater(pc.binary_length(whole), 2 * _END_BYTES)
    ends = pc.if_else(is_long, pc.binary_replace_slice(whole, _END_BYTES, -_END_BYTES, " "), whole)
    # All are searched at once, and no phrase reaches over a line break into the next.
    data, offsets = utf8_of(pc.binary_replace_slice(ends, 0, 0, "\n").view(pa.large_string()))
    found = np.zeros(len(texts), np.bool_)
    found[np.searchsorted(offsets, [match.start() for match in NOTICE_WORD.finditer(data.tobytes())]) - 1] = True
    return found

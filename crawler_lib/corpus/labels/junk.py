"""Pages that answer 200 and hold no content. They say so in a few words, so a longer text is never junk."""

import re

from crawler_lib.records.vocabulary import Exclusion

MOST_WORDS_BY_TEXT = 60
MOST_WORDS_BY_TITLE = 200
_NOT_FOUND = (
    r"(?:page|file|article|post|product|content) (?:was |is )?not found|seite (?:wurde )?nicht gefunden"
    r"|page (?:introuvable|non trouvée)|p[aá]gina (?:no encontrada|não encontrada|non trovata|niet gevonden)"
    r"|страница не найдена|nie znaleziono strony|sayfa bulunamadı"
    r"|ページが見つかりません|页面不存在|页面未找到|找不到[网網頁页面]+"
)
_TITLES = {
    Exclusion.SOFT_404: rf"(?:oops\W+|error )?(?:404(?: error)?\W*)?(?:{_NOT_FOUND}|not found|nothing found)"
    r"|(?:error )?404(?: error)?",
    Exclusion.BOT_CHALLENGE: r"just a moment|attention required|access denied|(?:security|bot|robot) check|captcha"
    r"|are you (?:a )?(?:human|robot)|pardon our interruption|(?:human|bot) verification|ddos-guard",
}
_TEXTS = {
    Exclusion.BOT_CHALLENGE: r"checking (?:your browser|if the site connection)|enable javascript and cookies to"
    r"|(?:verify|verifying|confirm|prove) (?:that )?you(?: are|'re) (?:a human|human|not a (?:ro)?bot)"
    r"|making sure you're not a bot|unusual traffic from your|complete the (?:security check|captcha)"
    r"|review the security of your connection|request unsuccessful\. incapsula",
    Exclusion.SOFT_404: rf"{_NOT_FOUND}|404\W+(?:error\W+)?not found|\berror 404\b|^404\W*$|nothing was found at this"
    r"|(?:page|url) (?:[\w']+ ){0,7}(?:(?:cannot|can't|could not|couldn't) be found"
    r"|(?:does not|doesn't|no longer) exist|was not found|is no longer available)"
    r"|(?:cannot|can't|could not|couldn't) find (?:the|that|this) page",
    Exclusion.JS_SHELL: r"(?:enable|turn on|activate) javascript|(?:requires|needs|without) javascript"
    r"|javascript (?:is|must be|needs to be|seems to be) (?:required|disabled|enabled|not available|turned off)"
    r"|javascript aktivieren|aktivieren sie javascript|activer (?:le )?javascript|(?:habilita|activa)r? javascript"
    r"|включите javascript|javascript ?を有効|启用 ?javascript|^loading\W*(?:please wait\W*)?$",
}
_IS_TITLE = {kind: re.compile(pattern).fullmatch for kind, pattern in _TITLES.items()}
_IN_TEXT = {kind: re.compile(pattern).search for kind, pattern in _TEXTS.items()}
_TITLE_PARTS = re.compile(r" [-–—|·»] |[|:]")


def junk_in(text: str, title: str | None, words: int) -> Exclusion | None:
    if words <= MOST_WORDS_BY_TITLE:
        parts = [part.strip(" .!?…") for part in _TITLE_PARTS.split(_plain(title or ""))]
        if kind := next((kind for kind, is_title in _IS_TITLE.items() if any(map(is_title, parts))), None):
            return kind
    if words <= MOST_WORDS_BY_TEXT:
        plain = _plain(text[:2_000])
        return next((kind for kind, in_text in _IN_TEXT.items() if in_text(plain)), None)
    return None


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("’", "'").split())

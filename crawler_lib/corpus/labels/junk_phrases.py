"""What error pages, placeholders and directory listings say, as regular expressions for text in lower case."""

NOT_FOUND = (
    r"(?:page|file|article|post|product|content) (?:was |is )?not found",
    # Germanic
    r"seite (?:wurde |konnte )?(?:leider )?nicht gefunden|seite existiert (?:leider )?nicht",
    r"pagina (?:is )?niet gevonden|pagina bestaat niet|bladsy nie gevind",
    r"sidan (?:kunde inte hittas|hittades inte|finns inte|kan inte hittas)",
    r"siden? (?:(?:blev|ble) )?ikke fun[dn]et|siden (?:findes|finnes) ikke|fant ikke siden|síða(?:n)? fannst ekki",
    # Romance
    r"page (?:introuvable|non trouvée|inexistante)|page (?:\w+ ){0,3}(?:n'existe (?:pas|plus)|est introuvable)",
    r"p[aáà]gina (?:no encontrada|não (?:foi )?encontrada|non trovata|no trobada|non atopada|no existe|não existe)",
    r"no se (?:ha )?(?:encontr\w+|encuentra|pudo encontrar) la página|no s'ha trobat la pàgina",
    r"pagina (?:nu a fost găsită|negăsită|nu există)",
    # Slavic
    r"страница не (?:найдена|существует)|сторінк[уа] не знайден[оа]|старонка не знойдзена",
    r"страница(?:та)? (?:не е (?:намерена|пронајдена)|није пронађена)",
    r"nie znaleziono strony|strona nie (?:została znaleziona|istnieje)",
    r"stránka (?:nenalezena|nebyla nalezena|sa nenašla|nenájdená|nebola nájdená|neexistuje)",
    r"stranica nije pronađena|strani? ni (?:bilo )?(?:mogoče najti|najdena)|stran ne obstaja",
    # The rest of Europe and the Caucasus
    r"sivua ei löy(?:dy|tynyt)|leh(?:te|ekülge) ei leitud",
    r"oldal nem található|puslapis nerastas|lapa (?:nav|netika) atrasta",
    r"σελίδα δεν? βρέθηκε|faqja nuk u gjet|ez da orria aurkitu|გვერდი (?:ვერ|არ) მოიძებნა|էջը չի գտնվել",
    r"sayfa bulunamadı|səhifə tapılmadı|бет табылмады|sahifa topilmadi",
    # Western and southern Asia, and Africa
    r"الصفحة غير موجودة|لم يتم العثور على الصفحة",
    r"صفحه (?:مورد نظر )?(?:پیدا|یافت) نشد|صفحہ نہیں ملا|(?:הדף|העמוד) לא נמצא",
    r"(?:पृष्ठ|पेज) नहीं मिला|पृष्ठ (?:सापडले|आढळले) नाही|(?:পৃষ্ঠা|পাতা)(?:টি)? (?:খুঁজে )?পাওয়া যায়নি",
    r"பக்கம் (?:கிடைக்கவில்லை|காணப்படவில்லை)|పేజీ కనుగొనబడలేదు|ukurasa haukupatikana|ገጹ አልተገኘም",
    # Eastern Asia
    r"ページ[がは]見つかりません(?:でした)?|ページは存在しません",
    r"페이지[를가] (?:찾을 수 없(?:습니다|음)|존재하지 않습니다)",
    r"(?:页面|网页|頁面|網頁)(?:不存在|未找到|找不到|没有找到)|(?:找不到|未找到)[该此這]?[网網頁页面]+",
    r"ไม่พบหน้า\S{0,20}|không tìm thấy trang|trang không tồn tại",
    r"halaman tidak (?:dapat )?(?:ditemukan|dijumpai|ditemui)|hindi (?:nahanap|natagpuan|makita) ang pahina",
)
# English has more ways to say it than a title would use.
NOT_FOUND_IN_A_SENTENCE = (
    r"(?:page|url) (?:[\w']+ ){0,7}(?:cannot|can't|could not|couldn't) be found|nothing was found at this",
    r"(?:page|url) (?:[\w']+ ){0,7}(?:(?:does not|doesn't|no longer) exist|was not found|is no longer available)",
    r"(?:cannot|can't|could not|couldn't) find (?:the|that|this) page",
)
# These mark a page that explains an error.
EXPLAINS = (
    r"status[ -]?codes?\b|response codes?\b|\bglossar|\bglosario",
    r"\bwhat (?:is|does) (?:an? |the )?\W?(?:404|error|http)",
    r"\bhow to\b|\bmeaning\b|\bexplained\b|troubleshoot",
    r"\bwas (?:ist|bedeutet)\b|\bbeheben\b|\bqu[eé] (?:es|significa)\b",
    r"qu'est-ce qu|code d'état|código de estado|что (?:такое|означает)|код состояния",
    r"とは|ステータスコード|状态码|상태 코드",
)

_DOMAIN = r"(?:(?:this|the) domain(?: name)?(?: \S+\.\S+)?|[\w-]+\.[a-z.]{2,12})"
PARKED = (
    rf"{_DOMAIN} (?:is|may be|might be) (?:available )?for (?:sale|purchase)|(?:buy|purchase) this domain",
    rf"{_DOMAIN} (?:is|has been) parked|this (?:web )?page is parked|parked (?:free|domain)|^domain for sale",
    r"this domain(?: name)? (?:has expired|(?:has been|was|is) (?:just |recently |already )?registered)",
    r"domain (?:\S+ )?(?:steht zum verkauf|(?:ist )?zu verkaufen|ist geparkt|wurde (?:soeben|gerade) registriert)",
    r"diese domain kaufen|hier entsteht (?:in kürze )?eine neue (?:internetpräsenz|web(?:site|seite))",
    r"domein(?:naam)? is (?:te koop|geregistreerd|gereserveerd)",
    r"domän(?:en)? är (?:till salu|parkerad)|dom[æe]net? er til salgs?",
    r"domaine (?:\S+ )?est (?:à vendre|en vente)|dom[ií]nio (?:\S+ )?(?:está (?:en|a la|à) ven[td]a|è in vendita)",
    r"домен (?:\S+ )?(?:прода[её]тся|продається|припаркован|выставлен на продажу)|купить (?:этот )?домен",
    r"domena (?:\S+ )?(?:jest )?na sprzedaż|doména (?:\S+ )?je na p(?:rodej|redaj)",
    r"domain eladó|verkkotunnus on myynnissä",
    r"alan adı satılık|satılık (?:alan adı|domain)|domeniu (?:este )?de vânzare|domain (?:ini )?dijual",
    r"(?:النطاق|الدومين) (?:معروض )?للبيع|دامنه (?:برای فروش|به فروش می)",
    r"tên miền (?:này )?đang (?:được )?(?:rao )?bán",
    r"域名(?:正在|可以?)?(?:出售|转让|轉讓|待售)|ドメインは(?:販売中|売り出し中|購入でき)",
    r"도메인[은을이]? ?(?:판매 ?중|판매합니다)",
)
# The whole title, or a part of it between separators
DEFAULT_PAGES = (
    r"welcome to (?:nginx|openresty|centos|tengine)(?: on \w+)?",
    r"apache2? (?:\w+ )?default page|iis(?:\d| windows)(?: server)?",
    r"(?:apache )?http server test page.*|test page for the (?:apache|nginx|http) .*|caddy works|apache tomcat/[\d.]+",
    r"default web ?site page|(?:domain|web server's) default page|(?:this )?account (?:has been )?suspended",
)
UNFINISHED = (
    r"(?:(?:web ?)?site (?:is )?)?(?:under (?:construction|maintenance)|coming soon)",
    r"it works|(?:site )?en construction",
    r"(?:sitio |página )?en construcción|(?:site )?em construção|sito in costruzione|сайт (?:находится )?в разработке",
    r"网站(?:正在)?建设中|(?:ただいま)?(?:工事|準備)中(?:です)?",
)
# The start of a title
LISTING = (
    r"(?:index (?:of|von|de|du|di|van|för)|directory listing(?: for| of| --)?)",
    r"listing directory|directory:|files within",
    r"(?:[ií]ndice d[ei]|inhalt von|indeks|индекс|содержание|содержимое)",
)

BOT_CHALLENGE_TITLES = (
    r"just a moment|attention required|access denied|(?:security|bot|robot) check|captcha",
    r"are you (?:a )?(?:human|robot)|pardon our interruption|(?:human|bot) verification|ddos-guard",
)
BOT_CHALLENGE = (
    r"checking (?:your browser|if the site connection)|enable javascript and cookies to",
    r"(?:verify|verifying|confirm|prove) (?:that )?you(?: are|'re) (?:a human|human|not a (?:ro)?bot)",
    r"making sure you're not a bot|unusual traffic from your|complete the (?:security check|captcha)",
    r"review the security of your connection|request unsuccessful\. incapsula",
)
NEEDS_JAVASCRIPT = (
    r"(?:enable|turn on|activate) javascript|(?:requires|needs|without) javascript",
    r"javascript (?:is|must be|needs to be|seems to be) (?:required|disabled|enabled|not available|turned off)",
    r"javascript (?:aktivier|inschakel|in te schakel)",
    r"(?:aktivieren sie|aktiver[ae]?|schakel|włącz\w*|povolte) javascript",
    r"active[rz] (?:le )?javascript|(?:h?abilit|activ|att?iv)(?:a|ar|are|e) (?:el |o )?javascript",
    r"(?:включи(?:те|ть)|увімкн\w+|aktifkan|bật|تفعيل) javascript|javascript'?i etkinleştir",
    r"javascript ?を有効|(?:启用|开启|啟用) ?javascript|(?:javascript|자바스크립트)를 (?:활성화|사용)",
)
LOADING = (
    r"loading|wird geladen|laden|chargement|cargando|carregando|caricamento|загрузка|加载中|読み込み中|로딩 ?중",
)

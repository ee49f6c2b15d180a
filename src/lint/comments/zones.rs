//! Finds the zones that a comment names, in any language.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use crate::schedule::Zone;

/// Names, and the zones that they may mean, the likeliest first. A zone after `?` is a stretch: it can spare
/// a comment from being called wrong, and no more. Names in capitals must be written so.
const ABBREVIATIONS: &[(&str, &str)] = &[
    (
        "utc|zulu|협정 세계시|세계 표준시|협정세계시|協定世界時|世界時|协调世界时|世界标准时间|国际标准时间",
        "UTC",
    ),
    ("gmt", "UTC ?Europe/London"),
    ("kst", "Asia/Seoul"),
    ("jst", "Asia/Tokyo"),
    ("IST", "Asia/Kolkata ?Asia/Jerusalem ?Etc/GMT-1"),
    ("ET|eastern|east coast|美东|美東|미국 동부|米国東部|东部时间", "America/New_York"),
    ("EST", "America/New_York ?Etc/GMT+5"),
    ("edt", "America/New_York ?Etc/GMT+4"),
    ("CT|central", "America/Chicago"),
    ("cst", "America/Chicago Asia/Shanghai ?Etc/GMT+6"),
    ("cdt", "America/Chicago ?Etc/GMT+5"),
    ("MT|mountain", "America/Denver"),
    ("mst", "America/Denver America/Phoenix"),
    ("mdt", "America/Denver ?Etc/GMT+6"),
    ("PT|pacific|west coast|美西|太平洋时间|太平洋時間", "America/Los_Angeles"),
    ("pst", "America/Los_Angeles Asia/Manila ?Etc/GMT+8 ?Asia/Karachi"),
    ("pdt", "America/Los_Angeles ?Etc/GMT+7"),
    ("AST", "America/Halifax America/Puerto_Rico Asia/Riyadh"),
    ("AKST|AKDT", "America/Anchorage"),
    ("HST", "Pacific/Honolulu"),
    ("cet|MEZ|central european|central europe", "Europe/Berlin ?Etc/GMT-1"),
    ("cest|MESZ", "Europe/Berlin ?Etc/GMT-2"),
    ("EET|eastern european", "Europe/Athens ?Etc/GMT-2"),
    ("EEST", "Europe/Athens ?Etc/GMT-3"),
    ("BST", "Europe/London Asia/Dhaka ?Etc/GMT-1"),
    ("msk|мск|Мск|МСК", "Europe/Moscow"),
    ("AEST|AET|australian eastern", "Australia/Sydney Australia/Brisbane"),
    ("AEDT", "Australia/Sydney ?Etc/GMT-11"),
    ("ACST|ACDT", "Australia/Adelaide Australia/Darwin"),
    ("AWST", "Australia/Perth"),
    ("NZT|NZST|NZDT", "Pacific/Auckland"),
    ("brt", "America/Sao_Paulo"),
    ("ART", "America/Argentina/Buenos_Aires"),
    ("COT", "America/Bogota"),
    ("PET", "America/Lima"),
    ("CLT|CLST", "America/Santiago"),
    ("SGT|HKT|PHT|MYT|BJT|WITA", "Asia/Singapore"),
    ("ICT|WIB", "Asia/Bangkok"),
    ("PKT", "Asia/Karachi"),
    ("NPT", "Asia/Kathmandu"),
    ("GST", "Asia/Dubai"),
    ("TRT|TSİ", "Europe/Istanbul"),
    ("EAT", "Africa/Nairobi"),
    ("WAT", "Africa/Lagos"),
    ("SAST|CAT", "Africa/Johannesburg"),
];

/// Places, which settle what an abbreviation beside them means. So do the cities of IANA's names.
const PLACES: &[(&str, &str)] = &[
    (
        "korea|korean|한국|서울|한국시간|한국 시간|한국시각|한국 시각|한국 표준시|韓国時間|韩国时间",
        "Asia/Seoul",
    ),
    ("japan|japanese|日本時間|日本標準時|日本时间|東京時間|东京时间|일본 시간|일본시간", "Asia/Tokyo"),
    (
        "china|beijing|北京时间|北京時間|北京|中国时间|中國時間|中国标准时间|国内时间|上海时间|东八区|東八區",
        "Asia/Shanghai",
    ),
    (
        "taiwan|台灣時間|台湾时间|台湾時間|臺灣時間|台北時間|台北时间|台灣|台北|香港時間|香港时间",
        "Asia/Taipei",
    ),
    ("india|indian|delhi|mumbai|bangalore", "Asia/Kolkata"),
    ("vietnam|việt nam|giờ vn|VN|hanoi|thailand|เวลาไทย", "Asia/Bangkok"),
    ("philippines|philippine|malaysia", "Asia/Manila"),
    ("israel", "Asia/Jerusalem"),
    ("UAE", "Asia/Dubai"),
    ("turkey|türkiye", "Europe/Istanbul"),
    ("по москве|по Москве|Москва|московскому времени|москва", "Europe/Moscow"),
    (
        "germany|german|deutscher zeit|deutsche zeit|deutschland|france|heure française|spain|españa|hora española|\
         hora peninsular|italy|italia|ora italiana|netherlands|nederlandse tijd|poland|czasu polskiego|sweden|\
         svensk tid|norsk tid|dansk tid|swiss|switzerland",
        "Europe/Berlin",
    ),
    ("UK|british|ireland|irish|portugal", "Europe/London"),
    ("brazil|brasil|brasília|brasilia|são paulo|argentina", "America/Sao_Paulo"),
    ("colombia|bogotá|peru|perú", "America/Bogota"),
    ("chile", "America/Santiago"),
    ("mexico|méxico|CDMX", "America/Mexico_City"),
    ("NYC|NY|boston", "America/New_York"),
    ("san francisco|seattle|california", "America/Los_Angeles"),
    ("arizona", "America/Phoenix"),
    ("new zealand|NZ", "Pacific/Auckland"),
];

/// The cities of IANA's names that are nothing else in a comment.
const CITIES: &str = "seoul tokyo shanghai taipei hong_kong singapore bangkok jakarta manila kolkata dhaka karachi dubai \
    riyadh istanbul moscow kyiv helsinki athens cairo nairobi lagos johannesburg berlin paris madrid rome amsterdam \
    brussels vienna zurich prague warsaw stockholm oslo copenhagen budapest london dublin lisbon new_york toronto \
    chicago denver los_angeles vancouver mexico_city bogota lima santiago sao_paulo buenos_aires sydney melbourne \
    brisbane perth adelaide auckland";

/// A zone as a comment names it.
#[derive(Clone, Debug)]
pub struct Named {
    pub span: Range<usize>,
    /// What it may mean, the likeliest first.
    pub zones: Vec<Zone>,
    /// What it could mean at a stretch.
    pub stretches: Vec<Zone>,
    /// Whether it names a place, and is no abbreviation or offset.
    pub is_place: bool,
}

/// Each name, its zones, and whether it is a place's.
static NAMES: LazyLock<Vec<(String, &str, bool)>> = LazyLock::new(|| {
    let mut all = Vec::new();
    for (table, is_place) in [(ABBREVIATIONS, false), (PLACES, true)] {
        for (names, zones) in table {
            all.extend(names.split('|').map(|name| (name.to_owned(), *zones, is_place)));
        }
    }
    for name in Zone::names().into_iter().filter(|name| name.contains('/')) {
        let city = name.rsplit('/').next().unwrap_or_default().to_lowercase();
        all.push((name.to_lowercase(), name, true));
        all.extend(CITIES.split(' ').any(|it| it == city).then(|| (city.replace('_', " "), name, true)));
    }
    all
});

static FINDER: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder.ascii_case_insensitive(true).match_kind(MatchKind::LeftmostLongest);
    builder.kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(NAMES.iter().map(|(name, ..)| name)).ok()
});

/// The zone that is always this many minutes ahead of UTC.
pub fn fixed(minutes: i32) -> Option<Zone> {
    match minutes {
        0 => Some(Zone::utc()),
        210 => Zone::named("Asia/Tehran"),
        270 => Zone::named("Asia/Kabul"),
        330 => Zone::named("Asia/Kolkata"),
        345 => Zone::named("Asia/Kathmandu"),
        390 => Zone::named("Asia/Yangon"),
        570 => Zone::named("Australia/Darwin"),
        _ => Zone::named(&format!("Etc/GMT{:+}", -minutes / 60)).filter(|_| minutes % 60 == 0),
    }
}

/// The length and the minutes of the `+9` or `-03:30` with which `text` begins.
fn offset(text: &str) -> Option<(usize, i32)> {
    let digits = |text: &str| text.find(|it: char| !it.is_ascii_digit()).unwrap_or(text.len());
    let (sign, rest) = match text.trim_start().strip_prefix('+') {
        Some(rest) => (1, rest.trim_start()),
        None => (-1, text.trim_start().strip_prefix('-')?),
    };
    let (number, rest) = rest.split_at(digits(rest));
    let (hours, minutes, rest) = match (number.len(), rest.get(..3), rest.get(..2)) {
        (3 | 4, ..) => (&number[..number.len() - 2], &number[number.len() - 2..], rest),
        (_, Some(":00" | ":30" | ":45"), _) => (number, &rest[1..3], &rest[3..]),
        (_, _, Some(".5")) => (number, "30", &rest[2..]),
        _ => (number, "0", rest),
    };
    let minutes =
        hours.parse::<i32>().ok().filter(|hours| *hours <= 14)? * 60 + minutes.parse::<i32>().ok()?;
    (!rest.starts_with(|it: char| it.is_ascii_alphabetic() && it != 'h'))
        .then_some((text.len() - rest.len(), sign * minutes))
}

pub fn find(text: &str) -> Vec<Named> {
    let is_latin = |letter: char| letter.is_alphabetic() && letter < '\u{0e00}' || letter == '_';
    let mut named: Vec<Named> = Vec::new();
    for hit in FINDER.iter().flat_map(|finder| finder.find_iter(text)) {
        let ((name, zones, is_place), mut span) = (&NAMES[hit.pattern()], hit.range());
        let (before, after) = (&text[..span.start], &text[span.end..]);
        let in_word =
            name.starts_with(is_latin) && (before.ends_with(is_latin) || after.starts_with(is_latin));
        // In small letters, `et` and `pt` are zones only straight after a time.
        let after_time =
            ["am", "pm", "00", "30"].iter().any(|end| before.trim_end().to_ascii_lowercase().ends_with(end));
        let in_capitals = !name.contains(|it: char| it.is_ascii_uppercase()) || text[span.clone()] == *name;
        let ends_phrase = !after.trim_start().starts_with(|it: char| it.is_alphanumeric());
        if in_word || !(in_capitals || after_time && ends_phrase) {
            continue;
        }
        if let Some((length, minutes)) = offset(after).filter(|_| zones.starts_with("UTC")) {
            span.end += length;
            let zones = Vec::from_iter(fixed(minutes));
            named.push(Named { span, zones, stretches: Vec::new(), is_place: false });
            continue;
        }
        // The rest of `Pacific Standard Time`.
        for word in [" standard", " daylight", " summer time", " timezone", " time zone", " time"] {
            let rest = &text[span.end..];
            let follows = rest.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word));
            span.end += if follows && !rest[word.len()..].starts_with(is_latin) { word.len() } else { 0 };
        }
        let listed = |stretch: bool| {
            let names = zones.split(' ').filter(|zone| zone.starts_with('?') == stretch);
            names.filter_map(|zone| Zone::named(zone.trim_start_matches('?'))).collect()
        };
        named.push(Named { span, zones: listed(false), stretches: listed(true), is_place: *is_place });
    }
    named
}

//! The words of English, Korean, Japanese and Chinese, each with the tokens that it stands for.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::token::DayPart::{Am, Midday, Night, Nightly, Pm};
use super::token::Token::{self, *};
use super::token::Unit::{Day, Hour, Minute, Quarter, Second, Week, Year};
use super::token::{self, Vague::*};

const MONTH: token::Unit = token::Unit::Month;

type Entries = &'static [(&'static str, &'static [Token])];
pub(super) type Lexicon = HashMap<&'static str, &'static [Token]>;

pub(super) static WORDS: LazyLock<Lexicon> = LazyLock::new(|| index(&[DAYS, TIMES, NUMBERS, JOINTS]));

/// Words that have this meaning only after a number.
pub(super) static SUFFIXES: LazyLock<Lexicon> = LazyLock::new(|| index(&[AFTER_NUMBER]));

fn index(tables: &[Entries]) -> Lexicon {
    let entries = tables.iter().copied().flatten();
    entries.flat_map(|(words, tokens)| words.split('|').map(|word| (word, *tokens))).collect()
}

/// English names of weekdays and months are read as cron's are, and so aren't listed.
const DAYS: Entries = &[
    ("suns|일요일|日曜日|日曜|周日|周天|週日|星期日|星期天|礼拜天|礼拜日", &[Weekday(0)]),
    ("mons|월요일|月曜日|月曜|周一|週一|星期一|礼拜一", &[Weekday(1)]),
    ("화요일|火曜日|火曜|周二|週二|星期二|礼拜二", &[Weekday(2)]),
    ("weds|수요일|水曜日|水曜|周三|週三|星期三|礼拜三", &[Weekday(3)]),
    ("목요일|木曜日|木曜|周四|週四|星期四|礼拜四", &[Weekday(4)]),
    ("fris|금요일|金曜日|金曜|周五|週五|星期五|礼拜五", &[Weekday(5)]),
    ("sats|토요일|土曜日|土曜|周六|週六|星期六|礼拜六", &[Weekday(6)]),
    ("毎日曜日|毎日曜", &[Weekday(0)]),
    ("毎月曜日|毎月曜", &[Weekday(1)]),
    ("m-f|weekday|weekdays|week day|week days|평일|주중|平日", &[Weekdays]),
    ("weeknight|weeknights", &[Weekdays, Part(Night)]),
    ("weekend|weekends|weekend day|weekend days|주말|週末|周末", &[Weekend]),
    (
        "workday|workdays|work day|work days|working day|working days|business day|business days|\
         영업일|근무일|업무일|営業日|工作日",
        &[Workday],
    ),
    ("day|days|day-of-month|day-of-the-month|날|天", &[Unit(Day)]),
    ("week|weeks|주|週|周|星期", &[Unit(Week)]),
    ("month|months|달|개월|ヶ月|か月|カ月|个月|個月", &[Unit(MONTH)]),
    ("quarter|quarters|분기|四半期|季度", &[Unit(Quarter)]),
    ("year|years|년|年", &[Unit(Year)]),
    ("daily|everyday|매일|날마다|일일|毎日|日次|每日", &[Each(Day)]),
    ("nightly", &[Each(Day), Part(Nightly)]),
    ("weekly|매주|毎週|週次", &[Each(Week)]),
    ("monthly|매월|매달|毎月|月次|每月", &[Each(MONTH)]),
    ("quarterly|분기별", &[Each(Quarter)]),
    ("yearly|annually|매년|매해|해마다", &[Each(Year)]),
    ("하루", &[Number(1), Unit(Day)]),
    ("이틀", &[Number(2), Unit(Day)]),
    ("사흘", &[Number(3), Unit(Day)]),
    ("일주일", &[Number(1), Unit(Week)]),
    ("fortnight", &[Number(2), Unit(Week)]),
    ("fortnightly|격주|隔週|隔周", &[Every, Number(2), Unit(Week)]),
    ("격일|隔日|隔天", &[Every, Number(2), Unit(Day)]),
    ("격월|隔月", &[Every, Number(2), Unit(MONTH)]),
    ("周一次|週一次", &[Unit(Week), Number(1), Times]),
    ("last|final|마지막|最終|最後|最后|最后一个", &[Last]),
    ("penultimate|next to last|next-to-last", &[Ordinal(2), Last]),
    ("말일|말|末日|最終日|最后一天", &[Last, Unit(Day)]),
    ("월말|매월말|月末|毎月末|月底|每月底|每月末|eom", &[Each(MONTH), Last, Unit(Day)]),
    ("첫날|초일|初日", &[Ordinal(1), Unit(Day)]),
    ("start|beginning|top", &[Start]),
    ("end|-end", &[End]),
    ("nearest|closest|nearest to|closest to", &[Nearest]),
    ("biweekly|bi-weekly", &[Vague(Bi(Week))]),
    ("bimonthly|bi-monthly", &[Vague(Bi(MONTH))]),
    ("biannually|bi-annually|biannual|biyearly|bi-yearly", &[Vague(Bi(Year))]),
    ("bidaily|bi-daily", &[Vague(Bi(Day))]),
    ("bihourly|bi-hourly", &[Vague(Bi(Hour))]),
    ("semiweekly|semi-weekly", &[Number(2), Times, Unit(Week)]),
    ("semimonthly|semi-monthly", &[Number(2), Times, Unit(MONTH)]),
    ("semiannually|semi-annually|half-yearly", &[Number(2), Times, Unit(Year)]),
    ("holiday|holidays|public holidays|bank holidays|공휴일|휴일|祝日|休日|节假日", &[Vague(Holidays)]),
];

const TIMES: Entries = &[
    ("seconds|secs", &[Unit(Second)]),
    ("minute|minutes|min|mins|分钟|分鐘", &[Unit(Minute)]),
    ("hour|hours|hr|hrs|시간|時間|小时|小時", &[Unit(Hour)]),
    ("minutely|매분|毎分", &[Each(Minute)]),
    ("hourly|매시|매시간|매시각|毎時|毎時間", &[Each(Hour)]),
    ("half-hourly|half hourly", &[Every, Number(30), Unit(Minute)]),
    ("half hour|half-hour|half an hour|半小时|半小時", &[Half, Unit(Hour)]),
    ("quarter-hour", &[Unit(Quarter), Unit(Hour)]),
    ("half|반|半", &[Half]),
    ("past|after", &[Past]),
    ("am|a.m.|a.m|morning|mornings", &[Part(Am)]),
    ("pm|p.m.|p.m|afternoon|afternoons|evening|evenings", &[Part(Pm)]),
    ("night|nights", &[Part(Night)]),
    ("오전|아침|새벽|午前|朝|早朝|上午|早上|早晨|清晨|凌晨|早", &[PartBefore(Am)]),
    ("오후|저녁|午後|夕方|下午|傍晚", &[PartBefore(Pm)]),
    ("낮|점심|昼|中午", &[PartBefore(Midday)]),
    ("밤|심야|夜|深夜|晚上|晚间|晚|夜里|半夜", &[PartBefore(Night)]),
    ("毎朝", &[Each(Day), PartBefore(Am)]),
    ("毎晩|毎夜|每晚", &[Each(Day), PartBefore(Night)]),
    ("noon|midday|정오|正午", &[Noon]),
    ("midnight|자정|午夜", &[Midnight]),
    ("o'clock|oclock|o clock|uhr", &[OClock]),
    (
        "business hours|office hours|working hours|work hours|market hours|업무시간|업무 시간|근무시간|근무 시간",
        &[Vague(OfficeHours)],
    ),
];

const AFTER_NUMBER: Entries = &[
    ("st|nd|rd|th|번째|째|番目", &[OrdinalSuffix]),
    ("s|sec|second|초|秒", &[Unit(Second)]),
    ("m|분|分|分間", &[Unit(Minute)]),
    ("h|hs", &[H]),
    ("d|日間", &[Unit(Day)]),
    ("w|wk|wks|주일|週間", &[Unit(Week)]),
    ("mo|mos", &[Unit(MONTH)]),
    ("y|yr|yrs", &[Unit(Year)]),
    ("시|時|时|点|點|点钟|點鐘", &[OClock]),
    ("일|日|号|號", &[DateSuffix]),
    ("월|月", &[MonthSuffix]),
    ("x|time|times|번|회|回|次", &[Times]),
];

const NUMBERS: Entries = &[
    ("one|한", &[Number(1)]),
    ("two|두", &[Number(2)]),
    ("three|세", &[Number(3)]),
    ("four|네", &[Number(4)]),
    ("five|다섯", &[Number(5)]),
    ("six|여섯", &[Number(6)]),
    ("seven|일곱", &[Number(7)]),
    ("eight|여덟", &[Number(8)]),
    ("nine|아홉", &[Number(9)]),
    ("ten|열", &[Number(10)]),
    ("eleven|열한", &[Number(11)]),
    ("twelve|열두", &[Number(12)]),
    ("fourteen", &[Number(14)]),
    ("fifteen", &[Number(15)]),
    ("twenty", &[Number(20)]),
    ("thirty", &[Number(30)]),
    ("forty", &[Number(40)]),
    ("fifty", &[Number(50)]),
    ("sixty", &[Number(60)]),
    ("ninety", &[Number(90)]),
    ("once", &[Number(1), Times]),
    ("twice", &[Number(2), Times]),
    ("thrice", &[Number(3), Times]),
    ("first|첫|첫째|첫번째|첫 번째|最初", &[Ordinal(1)]),
    ("second|둘째", &[Ordinal(2)]),
    ("third|셋째", &[Ordinal(3)]),
    ("fourth|넷째", &[Ordinal(4)]),
    ("fifth|다섯째", &[Ordinal(5)]),
    ("sixth", &[Ordinal(6)]),
    ("seventh", &[Ordinal(7)]),
    ("eighth", &[Ordinal(8)]),
    ("ninth", &[Ordinal(9)]),
    ("tenth", &[Ordinal(10)]),
    ("eleventh", &[Ordinal(11)]),
    ("twelfth", &[Ordinal(12)]),
    ("thirteenth", &[Ordinal(13)]),
    ("fourteenth", &[Ordinal(14)]),
    ("fifteenth", &[Ordinal(15)]),
    ("twentieth", &[Ordinal(20)]),
    ("thirtieth", &[Ordinal(30)]),
    ("第", &[OrdinalPrefix]),
];

const JOINTS: Entries = &[
    ("every|each|매|毎|每|每隔|每个|每個", &[Every]),
    ("마다|간격|주기|단위|ごと|おき|間隔", &[EveryAfter]),
    ("other", &[Other]),
    ("alternate|alternating|every alternate", &[Every, Other]),
    ("at|@", &[At]),
    ("on", &[On]),
    ("from|starting|starting at|starting from|beginning at|从|從", &[From]),
    ("between", &[Between]),
    ("to|through|thru|until|till|til|-|~|..|부터|에서|から|到|至", &[To]),
    ("까지|사이|まで|の間|之间|inclusive", &[Until]),
    ("and|or|plus|and also|&|+|및|와|과|하고|그리고|と|和|及|与|與", &[And]),
    (",|、|·|・", &[Comma]),
    ("/", &[Slash]),
    (";", &[Stop]),
    ("if it is|if it's", &[If]),
    ("except|except for|excluding|but not|but|not|除了", &[Except]),
    ("제외|제외하고|제외한|빼고|以外|除外|を除く", &[ExceptAfter]),
    // Words that add nothing.
    (
        "the|of|in|a|an|per|during|only|all|run|runs|sharp|exactly|(|)|\
         에|에는|만|은|는|을|를|의|로|으로|씩|요일|정각|실행|に|の|は|実行|的|在|于|个|整|执行|运行|執行|運行",
        &[],
    ),
];

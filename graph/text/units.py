"""Patterns for the English and Russian names of periods, measures and piece counts."""

PERIOD_PATTERNS = {
    "minute": r"min(?:ute)?s?|мин|минут\w{0,3}",
    "hour": r"h|hrs?|hours?|ч|час(?:а|у|ов|ам|ами|ах)?|часов\w+",
    "day": r"days?|д|дн|день|дн(?:я|ю|и|ей|ям|ями|ях)|дневн\w+|сут|сут(?:ки|ок|кам|ках)",
    "week": r"weeks?|wks?|нед|недел\w+",
    "month": r"months?|mos?|mths?|мес|месяц\w{0,3}|месячн\w+",
    "year": r"years?|yrs?|г|год(?:а|у|ом|ам|ами)?|лет|летн\w+|годичн\w+",
}
MEASURE_PATTERNS = {
    "percent": r"%|per ?cent|процент\w*",
    "kg": r"kgs?|kilos?|kilogram\w*|кг|кило|килограмм\w*",
    "g": r"g|gm|grams?|г|гр|грамм\w*",
    "lb": r"lbs?|pounds?|фунт\w*",
    "km": r"km|kilomet\w+|км|километр\w*",
    "m": r"m|met(?:er|re)s?|м|метр\w{0,3}",
    "cm": r"cm|centimet\w+|см|сантиметр\w*",
    "mm": r"mm|millimet\w+|мм|миллиметр\w*",
    "l": r"l|lit(?:er|re)s?|л|литр\w*",
    "ml": r"ml|millilit\w+|мл|миллилитр\w*",
    "gb": r"gb|гб",
    "mah": r"mah|мач",
    "w": r"w|watts?|вт|ватт\w*",
}
PIECE_PATTERN = r"pcs?|pieces?|items?|units?|pairs?|шт|штук\w*|товар(?:а|ов)?|позици\w+|единиц\w*"

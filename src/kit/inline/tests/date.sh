# shellcheck shell=sh
# Stands in for `date [-u] [-d @SECONDS] +FORMAT` at the time $NOW, in a zone that `zone_offset` knows.
date() (
  at=$NOW utc=
  [ "$1" != -u ] || { utc=1; shift; }
  [ "$1" != -d ] || { at=${2#@}; shift 2; }
  offset=0
  if [ -z "$utc" ] && [ "$1" != +%s ]; then
    [ "${TZ:-}" = "$RULE" ] || exit 1
    zone_offset "$at"
  fi
  wall=$((at + offset * 60))
  days=$((wall / 86400))
  # Years counted from March 1968, so that a leap day comes last. Right until 2100.
  year=$(((4 * (days + 671) + 3) / 1461))
  of_year=$((days + 671 - 1461 * year / 4))
  month=$(((5 * of_year + 2) / 153))
  rest=${1#+}
  while [ -n "$rest" ]; do
    case $rest in
      %s*) printf %s "$at" ;;
      %Y*) printf %d $((1968 + year + month / 10)) ;;
      %S*) printf %02d $((wall % 60)) ;;
      %m*) printf %02d $(((month + 2) % 12 + 1)) ;;
      %d*) printf %02d $((of_year - (153 * month + 2) / 5 + 1)) ;;
      %w*) printf %d $(((days + 4) % 7)) ;;
      %H*) printf %02d $((wall / 3600 % 24)) ;;
      %M*) printf %02d $((wall / 60 % 60)) ;;
      %z*) printf %+05d $((offset / 60 * 100 + offset % 60)) ;;
      %*) exit 1 ;;
      *) printf %s "${rest%"${rest#?}"}"; rest=" $rest" ;;
    esac
    rest=${rest#??}
  done
)

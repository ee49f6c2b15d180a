# shellcheck shell=sh
# Read by the schedulers' stand-ins. Each call is noted in $STAND_IN_STATE/calls, and if a test has
# written $STAND_IN_STATE/fault-N, that shell text runs at the start of the Nth call.
# A limit that a test puts on the size of files is for schedplan alone.
# shellcheck disable=SC3045
ulimit -S -f unlimited 2>/dev/null
echo "${0##*/} $*" >>"$STAND_IN_STATE/calls"
if [ -e "$STAND_IN_STATE/faulty" ]; then
  fault=$STAND_IN_STATE/fault-$(($(wc -l <"$STAND_IN_STATE/calls")))
  # shellcheck source=/dev/null
  [ ! -e "$fault" ] || . "$fault"
fi

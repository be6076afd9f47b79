# Writes a program, in the `language` c or f90, that prints the value of each constant and the place
# and size of each member. The names come from the C headers: all members of each struct that the
# module has, and all of each enum of which it has any. So what the module lacks does not compile.
# Usage: awk -v language=L -f mirror.awk types.f90 HEADER...
function show(label, c, fortran) {
  if (language == "c") body = body "  printf(\"" label " %ld\\n\", (long)(" c "));\n"
  else body = body "  print '(a, 1x, i0)', '" label "', &\n    " fortran "\n"
}

function mirror_struct(type, members,    own, variable, count, words, i, member) {
  own = type == "lat_box" ? "lat_site_box" : type
  if (!(own in in_module)) return
  variable = "v" ++variables
  declarations = declarations "  type(" own "), target :: " variable "\n"
  show(type, "sizeof(" type ")", "storage_size(" variable ")/8")
  gsub(/\[[^]]*\]/, "", members)
  count = split(members, words, /[,;]/)
  for (i = 1; i < count; i++) {
    member = words[i]
    sub(/.*[ *]/, "", member)
    show(type "." member " at", "offsetof(" type ", " member ")",
         "address(c_loc(" variable "%" member ")) - address(c_loc(" variable "))")
    show(type "." member " bytes", "sizeof(((" type " *)0)->" member ")",
         "size(transfer(" variable "%" member ", ['a']))")
  }
}

function mirror_enum(members,    count, words, i, any) {
  gsub(/=[^,]*| /, "", members)
  count = split(members, words, ",")
  for (i = 1; i <= count; i++) if (words[i] in in_module) any = 1
  for (i = 1; any && i <= count; i++) if (words[i]) show(words[i], words[i], words[i])
}

NR == FNR {
  sub(/!.*/, "")
  for (i = split($0, names, /[^A-Za-z0-9_]+/); i; i--) in_module[names[i]]
  next
}
$1 == "#define" && $2 in in_module { show($2, $2, $2) }
{ text = text " " $0 }

END {
  gsub(/\/\*([^*]|\*+[^*\/])*\*+\//, "", text)
  while (match(text, /typedef (struct|enum) ([a-z_]+ )?[{][^}]*[}] [a-z_]+/)) {
    split(substr(text, RSTART, RLENGTH), parts, /[{}] ?/)
    text = substr(text, RSTART + RLENGTH)
    if (parts[1] ~ /struct/) mirror_struct(parts[3], parts[2])
    else mirror_enum(parts[2])
  }
  if (language == "c") {
    print "#include <latcomm.h>\n#include <stdio.h>"
    print "int main(void) {\n" body "}"
    exit
  }
  print "program mirror\n  use latcomm\n  implicit none\n" declarations body "contains"
  print "  integer(c_intptr_t) function address(place)\n    type(c_ptr), intent(in) :: place"
  print "    address = transfer(place, address)\n  end function\nend program"
}

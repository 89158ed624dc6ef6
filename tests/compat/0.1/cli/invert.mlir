!photo = tensor<?x?x?xui8>

func.func @invert(%photo: !photo) -> !photo {
  %inverse = weft.bitwise_not %photo : (!photo) -> !photo
  return %inverse : !photo
}

/// Press F5 and open the URL that the program prints. Then edit this text,
/// save, and refresh the page: the words change and the count carries on.
String greeting(int count) {
  return 'Hello from Dart! This is request $count.';
}
